---
hdfs_home: "{{ dms_run.releases.hadoop }}"
hdfs_java: "{{ dms_run.releases.java }}/bin/java"
hdfs_namenode_url: https://{{ dms_host.fqdn }}:9871
hdfs_principal: hdfs/{{ dms_host.fqdn }}
hdfs_name_dir: "{{ dms.data_root }}/namenode/name"
hdfs_checkpoint_dir: "{{ dms.data_root }}/secondary-namenode/checkpoint"
hdfs_block_dir: "{{ dms.data_root }}/datanode/blocks"
hdfs_journal_dir: "{{ dms.data_root }}/journalnode/edits/dms"
hdfs_fails_over: "{{ dms.hdfs.journalnodes | length > 0 }}"
hdfs_is_first: "{{ 'hdfs-cluster' in dms_host.parts }}"
hdfs_exclude_file: "{{ dms.data_root }}/namenode/leaving"

# share/hadoop/hdfs is there for the web pages in it.
hdfs_classpath: >-
  /etc/hadoop:{{ ['common/lib/*', 'common/*', 'hdfs/lib/*', 'hdfs/*', 'hdfs']
  | map('regex_replace', '^', hdfs_home ~ '/share/hadoop/') | join(':') }}
hdfs_java_properties:
  - -Dhadoop.home.dir={{ hdfs_home }}
  - -Djava.library.path={{ hdfs_home }}/lib/native
  - -Djava.net.preferIPv4Stack=true
  - --add-opens=java.base/java.lang=ALL-UNNAMED # for the JAXB that WebHDFS loads

hdfs_core_site:
  fs.defaultFS: "{{ dms.hdfs.address }}"
  fs.trash.interval: 10080 # a week, in minutes
  fs.trash.checkpoint.interval: 60
  hadoop.security.authentication: kerberos
  hadoop.security.authorization: true
  hadoop.rpc.protection: privacy
  # Accounts on a host say nothing about the platform's users.
  hadoop.security.group.mapping: org.apache.hadoop.security.NullGroupsMapping
  hadoop.user.group.static.mapping.overrides: hdfs=supergroup;admin=supergroup;dms-verify=dms-verify
  hadoop.ssl.enabled.protocols: TLSv1.2,TLSv1.3
  # Without these five, WebHDFS takes ?user.name=hdfs from anybody.
  hadoop.http.filter.initializers: org.apache.hadoop.security.AuthenticationFilterInitializer
  hadoop.http.authentication.type: kerberos
  hadoop.http.authentication.kerberos.principal: HTTP/{{ dms_host.fqdn }}@{{ dms.kerberos.realm }}
  hadoop.http.authentication.kerberos.keytab: /etc/hadoop/hdfs.keytab
  hadoop.http.authentication.signature.secret.file: /etc/hadoop/cookie-secret

hdfs_directory:
  # Only the NameNode has the directory's password, and it sets this as a system property.
  dms.group.mapping: NullGroupsMapping
  hadoop.security.group.mapping: org.apache.hadoop.security.${dms.group.mapping}
  hadoop.security.group.mapping.ldap.url: ldaps://{{ dms.keycloak.fqdn }}
  hadoop.security.group.mapping.ldap.ssl: true
  hadoop.security.group.mapping.ldap.ssl.truststore: /etc/hadoop/trust.p12
  hadoop.security.group.mapping.ldap.ssl.truststore.password.file: /etc/hadoop/trust-password
  hadoop.security.group.mapping.ldap.bind.user: cn=hdfs,ou=services,dc=dms
  hadoop.security.group.mapping.ldap.bind.password.file: /etc/hadoop/ldap-password
  hadoop.security.group.mapping.ldap.base: dc=dms
  hadoop.security.group.mapping.ldap.search.filter.user: (&(objectClass=dmsAccount)(uid={0}))
  hadoop.security.group.mapping.ldap.search.filter.group: (objectClass=groupOfNames)
  hadoop.security.group.mapping.ldap.search.group.hierarchy.levels: 1 # a collection's groups hold organizations
  hadoop.security.group.mapping.ldap.connection.timeout.ms: 3000
  hadoop.security.group.mapping.ldap.read.timeout.ms: 5000
  # So short that a change to the groups is in force when apply ends.
  hadoop.security.groups.cache.secs: 3
  hadoop.security.groups.negative-cache.secs: 3
hdfs_directory_files:
  /etc/hadoop/ldap-password:
    content: "{{ lookup('dms.platform.secret', 'openldap/hdfs-password') }}"
    secret: true
  /etc/hadoop/trust-password:
    content: "{{ dms.store_password }}"

hdfs_gateway:
  hadoop.proxyuser.httpfs.hosts: "{{ dms.gateway.fqdn }}"
  hadoop.proxyuser.httpfs.groups: "{{ dms.keycloak.project }}"
  hadoop.proxyuser.httpfs.users: admin,dms-verify,httpfs

# The project holds people who may sign in, and neither hdfs nor admin.
hdfs_hue:
  hadoop.proxyuser.hue.hosts: "{{ dms.hue.fqdn }}"
  hadoop.proxyuser.hue.groups: "{{ dms.keycloak.project }}"
  hadoop.proxyuser.hue.users: dms-verify

hdfs_transfers:
  hadoop.proxyuser.transfers.hosts: "{{ dms.nifi.fqdn }}"
  hadoop.proxyuser.transfers.groups: "{{ dms.keycloak.project }}"
  hadoop.proxyuser.transfers.users: dms-verify

hdfs_site: >-
  {{ hdfs_plain_site | combine(hdfs_failover_site if hdfs_fails_over else {}, hdfs_rack_site if dms.hdfs.has_racks else {}) }}
hdfs_plain_site:
  dfs.replication: "{{ dms.hdfs.replication }}"
  dfs.cluster.administrators: hdfs supergroup
  dfs.http.policy: HTTPS_ONLY
  dfs.data.transfer.protection: privacy
  dfs.encrypt.data.transfer.cipher.suites: AES/CTR/NoPadding # the default is 3DES
  dfs.encrypt.data.transfer.cipher.key.bitlength: 256
  dfs.block.access.token.enable: true
  dfs.web.authentication.kerberos.principal: HTTP/{{ dms_host.fqdn }}@{{ dms.kerberos.realm }}
  dfs.web.authentication.kerberos.keytab: /etc/hadoop/hdfs.keytab
  dfs.hosts.exclude: "{{ hdfs_exclude_file }}"

  dfs.namenode.name.dir: file://{{ hdfs_name_dir }}
  dfs.namenode.https-address: "{{ dms.hdfs.namenodes[0] }}:9871"
  dfs.namenode.kerberos.principal: hdfs/_HOST@{{ dms.kerberos.realm }}
  dfs.namenode.kerberos.internal.spnego.principal: HTTP/_HOST@{{ dms.kerberos.realm }}
  dfs.namenode.keytab.file: /etc/hadoop/hdfs.keytab
  dfs.namenode.safemode.extension: 5000
  dfs.namenode.decommission.interval: 5
  # With Hadoop's 2, 2 and 4, a DataNode copies less than a block a second.
  dfs.namenode.replication.work.multiplier.per.iteration: 10
  dfs.namenode.replication.max-streams: 10
  dfs.namenode.replication.max-streams-hard-limit: 20

  dfs.namenode.checkpoint.dir: file://{{ hdfs_checkpoint_dir }}
  dfs.namenode.secondary.http-address: "{{ dms.hdfs.secondary or '0.0.0.0' }}:9868"
  dfs.namenode.secondary.https-address: "{{ dms.hdfs.secondary or '0.0.0.0' }}:9869"
  dfs.secondary.namenode.kerberos.principal: hdfs/_HOST@{{ dms.kerberos.realm }}
  dfs.secondary.namenode.kerberos.internal.spnego.principal: HTTP/_HOST@{{ dms.kerberos.realm }}
  dfs.secondary.namenode.keytab.file: /etc/hadoop/hdfs.keytab

  dfs.datanode.data.dir: file://{{ hdfs_block_dir }}
  dfs.datanode.hostname: "{{ dms_host.fqdn }}"
  dfs.datanode.https.address: "{{ dms_host.fqdn }}:9865"
  dfs.datanode.kerberos.principal: hdfs/_HOST@{{ dms.kerberos.realm }}
  dfs.datanode.keytab.file: /etc/hadoop/hdfs.keytab
  dfs.datanode.synconclose: true # a closed file survives a power cut

  # So that a client outlasts the restart of one DataNode after another.
  dfs.client.block.write.replace-datanode-on-failure.best-effort: true
  dfs.client.block.write.retries: 6
  dfs.client.datanode-restart.timeout: 50s
  dfs.client.max.block.acquire.failures: 5
  dfs.client.write.exclude.nodes.cache.expiry.interval.millis: 10000

hdfs_rack_site:
  net.topology.script.file.name: /etc/hadoop/rack-of

hdfs_failover_site:
  dfs.nameservices: dms
  dfs.ha.namenodes.dms: nn1,nn2
  dfs.namenode.rpc-address.dms.nn1: "{{ dms.hdfs.namenodes[0] }}:8020"
  dfs.namenode.rpc-address.dms.nn2: "{{ dms.hdfs.namenodes[1] }}:8020"
  dfs.namenode.https-address.dms.nn1: "{{ dms.hdfs.namenodes[0] }}:9871"
  dfs.namenode.https-address.dms.nn2: "{{ dms.hdfs.namenodes[1] }}:9871"
  dfs.namenode.shared.edits.dir: qjournal://{{ dms.hdfs.journalnodes | join(':8485;') }}:8485/dms
  dfs.ha.tail-edits.period: 5s
  dfs.ha.automatic-failover.enabled: true
  dfs.ha.fencing.methods: shell(/bin/true) # the JournalNodes take one writer only

  dfs.journalnode.edits.dir: "{{ hdfs_journal_dir | dirname }}"
  dfs.journalnode.rpc-address: "{{ dms_host.fqdn }}:8485"
  dfs.journalnode.https-address: "{{ dms_host.fqdn }}:8481"
  dfs.journalnode.kerberos.principal: hdfs/_HOST@{{ dms.kerberos.realm }}
  dfs.journalnode.kerberos.internal.spnego.principal: HTTP/_HOST@{{ dms.kerberos.realm }}
  dfs.journalnode.keytab.file: /etc/hadoop/hdfs.keytab

  dfs.client.failover.proxy.provider.dms: org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider
  dfs.client.failover.sleep.base.millis: 200
  dfs.client.failover.sleep.max.millis: 800
  dfs.client.failover.max.attempts: 150
  dfs.client.retry.max.attempts: 150
  # A host that is lost says nothing, so only a timeout tells. Daemons and admins' commands keep Hadoop's own.
  dms.rpc.timeout: 8000
  ipc.client.rpc-timeout.ms: ${dms.rpc.timeout}
  ipc.client.connect.timeout: 1500

  ha.failover-controller.graceful-fence.connection.retries: 0
  ha.zookeeper.quorum: "{{ dms.hdfs.journalnodes | join(':2281,') }}:2281"
  ha.zookeeper.session-timeout.ms: 5000
  ha.zookeeper.acl: x509:CN={{ groups.svc_namenode | sort | join(':cdrwa,x509:CN=') }}:cdrwa
  hadoop.zk.ssl.enabled: true
  hadoop.zk.ssl.keystore.location: /etc/hadoop/host.p12
  hadoop.zk.ssl.keystore.password: "{{ dms.store_password }}"
  hadoop.zk.ssl.truststore.location: /etc/hadoop/trust.p12
  hadoop.zk.ssl.truststore.password: "{{ dms.store_password }}"
hdfs_patience: -Ddms.rpc.timeout=120000

hdfs_trust:
  ssl.client.truststore.location: /etc/hadoop/trust.p12
  ssl.client.truststore.type: pkcs12
  ssl.client.truststore.password: "{{ dms.store_password }}"
hdfs_identity:
  ssl.server.keystore.location: /etc/hadoop/host.p12
  ssl.server.keystore.type: pkcs12
  ssl.server.keystore.password: "{{ dms.store_password }}"
  ssl.server.keystore.keypassword: "{{ dms.store_password }}"

hdfs_daemon_reads:
  - /etc/krb5.conf
  - /etc/hadoop/core-site.xml
  - /etc/hadoop/hdfs-site.xml
  - /etc/hadoop/ssl-client.xml
  - /etc/hadoop/ssl-server.xml
  - /etc/hadoop/log4j.properties
  - /etc/hadoop/hadoop-policy.xml
  - /etc/hadoop/trust.p12
  - /etc/hadoop/host.p12
  - /etc/hadoop/hdfs.keytab
  - /etc/hadoop/cookie-secret

hdfs_leaves_ranger: "{{ hdfs_namespace.under_ranger and dms.ranger is not defined }}"
hdfs_no_plugin: {reads: [], writes: [], options: [], classpath: "", arguments: []}
hdfs_plugin_in_use: "{{ hdfs_plugin | default(hdfs_no_plugin) }}"
hdfs_ranger_plugin:
  reads:
    - /etc/ranger-plugin/ranger-hdfs-security.xml
    - /etc/ranger-plugin/ranger-hdfs-audit.xml
    - /etc/ranger-plugin/log4j.properties
  writes: ["{{ dms.data_root }}/ranger-plugin"]
  options:
    - -Dlog4j.configuration=file:/etc/ranger-plugin/log4j.properties
    - -Djavax.net.ssl.trustStore=/etc/hadoop/trust.p12
    - -Djavax.net.ssl.trustStorePassword={{ dms.store_password }}
    # The plugin has no setting for Solr's password.
    - -Dsolr.httpclient.builder.factory=org.apache.solr.client.solrj.impl.PreemptiveBasicAuthClientBuilderFactory
    - -Dsolr.httpclient.config=/etc/ranger-plugin/solr.properties
  classpath: ":/etc/ranger-plugin:{{ dms_run.releases['ranger-plugin'] }}/*"
  arguments: # not in hdfs-site.xml, where they would restart every DataNode
    - -Ddfs.namenode.inode.attributes.provider.class=org.apache.ranger.authorization.hadoop.RangerHdfsAuthorizer
    - -Ddfs.permissions.ContentSummary.subAccess=true

# Set hdfs_daemon to a service of the table, and hdfs_class to what runs it.
hdfs_command: >-
  {{ [hdfs_java]
  + hdfs_daemon | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory)
  + hdfs_java_properties + ['-Dhadoop.root.logger=INFO', hdfs_patience] + hdfs_own_options | default([]) + hdfs_java_options
  + hdfs_plugin_in_use.options + ['-classpath', hdfs_classpath ~ hdfs_plugin_in_use.classpath]
  + ['org.apache.hadoop.hdfs.' ~ hdfs_class] + hdfs_plugin_in_use.arguments + hdfs_own_arguments | default([]) }}
hdfs_unit:
  description: HDFS {{ hdfs_class.rpartition('.')[2] }}
  after: [krb5-kdc.service]
  reads: "{{ hdfs_daemon_reads + hdfs_plugin_in_use.reads }}"
  service: "{{ hdfs_service | combine(hdfs_own_service | default({})) }}"
hdfs_service:
  ExecStart: "{{ hdfs_command }}"
  ReadWritePaths: "{{ [dms.data_root ~ '/' ~ hdfs_daemon] + hdfs_plugin_in_use.writes }}"
  SuccessExitStatus: 143 # how a JVM reports SIGTERM

hdfs_rack_files:
  /etc/hadoop/rack-of:
    content: "{{ lookup('file', 'rack-of.sh') }}\n"
    mode: "0755"
  /etc/hadoop/racks:
    template: racks.j2

# Set hdfs_httpfs to its part, account, folders and secret, and hdfs_httpfs_own_site to where it listens.
hdfs_httpfs_keytab: "{{ hdfs_httpfs.folder }}/httpfs.keytab"
hdfs_httpfs_site:
  httpfs.buffer.size: 262144
  httpfs.hadoop.config.dir: "{{ hdfs_httpfs.client_folder }}"
  httpfs.hadoop.authentication.type: kerberos
  httpfs.hadoop.authentication.kerberos.principal: "{{ hdfs_httpfs.account }}/{{ dms_host.fqdn }}@{{ dms.kerberos.realm }}"
  httpfs.hadoop.authentication.kerberos.keytab: "{{ hdfs_httpfs_keytab }}"
  hadoop.http.idle_timeout.ms: 300000
  hadoop.http.authentication.type: kerberos
  hadoop.http.authentication.kerberos.principal: "*" # one for each of its names
  hadoop.http.authentication.kerberos.keytab: "{{ hdfs_httpfs_keytab }}"
  hadoop.http.authentication.signature.secret.file: "{{ hdfs_httpfs.folder }}/cookie-secret"
hdfs_httpfs_files: "{{ hdfs_httpfs_files_by_name | dms.platform.under(hdfs_httpfs.folder) }}"
hdfs_httpfs_files_by_name:
  httpfs-site.xml:
    content: "{{ hdfs_httpfs_own_site | combine(hdfs_httpfs_site) | dms.platform.hadoop_xml }}"
  httpfs-log4j.properties:
    link: /etc/hadoop/log4j.properties
  httpfs.keytab:
    base64: >-
      {{ dms_host.principals | select('match', '(' ~ hdfs_httpfs.account ~ '|HTTP)/')
      | dms.platform.keytab(dms.kerberos.realm, lookup('dms.platform.secret', 'kerberos/service-seed')) }}
    secret: true
  cookie-secret:
    content: "{{ lookup('dms.platform.secret', hdfs_httpfs.secret) }}"
    secret: true
hdfs_httpfs_reads: [/etc/krb5.conf, /etc/hadoop/core-site.xml, /etc/hadoop/hdfs-site.xml]
hdfs_httpfs_properties:
  - -Dhttpfs.home.dir={{ dms_run.releases.httpfs }}
  - -Dhttpfs.config.dir={{ hdfs_httpfs.folder }}
  - -Dhttpfs.log.dir=/tmp
  - -Dhttpfs.temp.dir=/tmp
  - -classpath
  - "{{ hdfs_httpfs.folder }}:{{ hdfs_classpath }}:{{ dms_run.releases.httpfs }}/share/hadoop/hdfs/*"
hdfs_httpfs_service:
  ExecStart: >-
    {{ [hdfs_java] + hdfs_httpfs.part | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory)
    + hdfs_java_properties + hdfs_java_options + hdfs_httpfs_properties
    + ['org.apache.hadoop.fs.http.server.HttpFSServerWebServer'] }}
  Environment: {LC_ALL: C.UTF-8}
  SuccessExitStatus: 143 # how a JVM reports SIGTERM

# By default any user with a ticket may use the administration protocols.
hdfs_protocol_policy:
  security.service.authorization.default.acl: hdfs supergroup
  security.client.protocol.acl: "*"
  security.client.datanode.protocol.acl: "*"
  security.get.user.mappings.protocol.acl: "*"

hdfs_folders:
  /tmp: {owner: hdfs, group: supergroup, permission: "1777"}
  /user: {owner: hdfs, group: supergroup, permission: "755"}
  /user/admin: {owner: admin, group: supergroup, permission: "700"}
  /user/dms-verify: {owner: dms-verify, group: supergroup, permission: "700"}
hdfs_nifi_folders:
  /user/nifi: {owner: nifi, group: supergroup, permission: "700"}
