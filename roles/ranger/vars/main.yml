---
ranger_home: "{{ dms_run.releases.ranger }}"
ranger_setup_user: rangerusersync # built in, and an admin
ranger_setup_password: "{{ lookup('dms.platform.secret', 'ranger/setup-password') }}"
ranger_unused_password: "{{ lookup('dms.platform.secret', 'ranger/unused-password') }}"
ranger_plugin_user: dms-namenode
ranger_plugin_password: "{{ lookup('dms.platform.secret', 'ranger/plugin-password') }}"
ranger_plugin_data: "{{ dms.data_root }}/ranger-plugin"
ranger_key: "{{ lookup('dms.platform.secret', 'ranger/encryption-key') }}"
ranger_solr_login:
  httpBasicAuthUser: ranger
  httpBasicAuthPassword: "{{ lookup('dms.platform.secret', 'ranger-solr/password') }}"

ranger_site:
  ranger.externalurl: "{{ dms.ranger.url }}"
  ranger.service.host: localhost
  ranger.service.http.connector.property.address: 127.0.0.1
  ranger.service.http.port: 6080
  ranger.service.shutdown.port: -1
  ranger.accesslog.enabled: false # nginx has one
  ranger.tomcat.work.dir: /tmp
  ranger.admin.cookie.name: RANGERADMINSESSIONID # without it, every address answers 404
  ranger.supportedcomponents: hdfs,tag

  ranger.jpa.jdbc.driver: org.postgresql.Driver
  ranger.jpa.jdbc.dialect: org.eclipse.persistence.platform.database.PostgreSQLPlatform
  ranger.jpa.jdbc.url: jdbc:postgresql://127.0.0.1/ranger
  ranger.jpa.jdbc.user: ranger
  ranger.jpa.jdbc.password: "{{ lookup('dms.platform.secret', 'ranger/database-password') }}"
  ranger.jpa.jdbc.maxpoolsize: 20
  ranger.jpa.jdbc.minpoolsize: 2
  ranger.password.encryption.key: "{{ ranger_key }}" # the default is public
  ranger.password.salt: "{{ (ranger_key | hash('sha256'))[:8] }}"

  ranger.authentication.method: LDAP
  ranger.truststore.file: /etc/hadoop/trust.p12
  ranger.truststore.password: "{{ dms.store_password }}"
  ranger.ldap.url: ldaps://{{ dms.keycloak.fqdn }}
  ranger.ldap.user.dnpattern: uid={0},ou=people,dc=dms

  ranger.audit.source.type: solr
  ranger.audit.solr.urls: http://127.0.0.1:8984/solr/ranger_audits
  ranger.solr.audit.user: "{{ ranger_solr_login.httpBasicAuthUser }}"
  ranger.solr.audit.user.password: "{{ ranger_solr_login.httpBasicAuthPassword }}"
  ranger.audit.solr.bootstrap.enabled: false

ranger_command:
  - --add-opens=java.base/java.lang=ALL-UNNAMED # without it, the login page works and nothing else does
  - -Duser.timezone=UTC
  - -Dservername=rangeradmin
  - -Dcatalina.base=/tmp
  - -Dxa.webapp.dir={{ ranger_home }}/ews/webapp
  - -Dlogdir=/tmp
  - -Dlogback.configurationFile=/etc/ranger/logback.xml
  - -classpath
  - /etc/ranger:{{ ranger_home }}/ews/webapp/WEB-INF/classes/conf:{{ ranger_home }}/ews/lib/*:{{ ranger_home }}/ews/webapp/WEB-INF/lib/*
  - org.apache.ranger.server.tomcat.EmbeddedServer

ranger_service:
  name: "{{ dms.ranger.service }}"
  type: hdfs
  description: The platform's HDFS. Only policies grant access here.
  configs:
    # Ranger insists on these four, for completing paths in its forms. It gets no key to HDFS.
    username: "{{ ranger_plugin_user }}"
    fs.default.name: hdfs://{{ dms.hdfs.namenodes[0] }}:8020
    hadoop.security.authorization: "true"
    hadoop.security.authentication: kerberos
    policy.download.auth.users: "{{ ranger_plugin_user }}"
    tag.download.auth.users: "{{ ranger_plugin_user }}"
    ranger.plugin.audit.filters: "{{ ranger_audit_filters | to_json }}"
ranger_audit_filters:
  - {accessResult: DENIED, isAudited: true}
  - {actions: [getfileinfo, getEZForPath], isAudited: false} # clients ask these before nearly everything

ranger_plugin_security:
  ranger.plugin.hdfs.service.name: "{{ dms.ranger.service }}"
  ranger.plugin.hdfs.policy.rest.url: "{{ dms.ranger.inner_url }}"
  ranger.plugin.hdfs.policy.rest.client.username: "{{ ranger_plugin_user }}"
  ranger.plugin.hdfs.policy.rest.client.password: "{{ ranger_plugin_password }}"
  ranger.plugin.hdfs.policy.rest.client.connection.timeoutMs: 3000
  ranger.plugin.hdfs.policy.rest.client.read.timeoutMs: 15000
  ranger.plugin.hdfs.policy.rest.client.max.retry.attempts: 0 # the NameNode waits for the first answer
  ranger.plugin.hdfs.policy.pollIntervalMs: 3000
  ranger.plugin.hdfs.policy.cache.dir: "{{ ranger_plugin_data }}"
  xasecure.add-hadoop-authorization: false # with it, a plugin that has no policies falls back to the modes
ranger_plugin_audit:
  xasecure.audit.is.enabled: true
  xasecure.audit.destination.solr: true
  xasecure.audit.destination.solr.urls: "{{ dms.ranger.inner_url }}/solr/ranger_audits"
  xasecure.audit.destination.solr.batch.batch.interval.ms: 1000
  xasecure.audit.destination.solr.batch.filespool.enable: true
  xasecure.audit.destination.solr.batch.filespool.dir: "{{ ranger_plugin_data }}/spool"
  xasecure.audit.destination.solr.batch.filespool.file.rollover.sec: 60
