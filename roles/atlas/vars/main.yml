---
atlas_home: "{{ dms_run.releases.atlas }}"
atlas_data: "{{ dms.data_root }}/atlas"
atlas_admin_password: "{{ lookup('dms.platform.secret', 'atlas/admin-password') }}"
atlas_catalogue_password: "{{ lookup('dms.platform.secret', 'atlas/catalogue-password') }}"

atlas_properties:
  atlas.server.bind.address: 127.0.0.1
  atlas.server.http.port: 21000
  atlas.enableTLS: false # with it, Atlas would listen on every address
  atlas.rest.address: "{{ dms.atlas.url }}"
  atlas.server.ha.enabled: false

  atlas.graph.storage.backend: berkeleyje
  atlas.graph.storage.directory: "{{ atlas_data }}/graph"
  atlas.graph.storage.berkeleyje.cache-percentage: 20
  atlas.graph.storage.berkeleyje.isolation-level: READ_COMMITTED # otherwise a search can make a write fail
  atlas.graph.storage.write-time: 86400000 # otherwise a write that Solr misses succeeds, and is never found
  atlas.graph.query.fast-property: false # its prefetch doubles the cost of a write
  atlas.graph.cache.db-cache: false
  atlas.graph.graph.unique-instance-id: atlas
  atlas.graph.graph.replace-instance-if-exists: true # after a crash
  atlas.EntityAuditRepository.impl: org.apache.atlas.repository.audit.NoopEntityAuditRepository # the others need HBase
  atlas.DeleteHandlerV1.impl: org.apache.atlas.repository.store.graph.v1.HardDeleteHandlerV1

  atlas.graph.index.search.backend: solr
  atlas.graph.index.search.solr.mode: http
  atlas.graph.index.search.solr.http-urls: http://127.0.0.1:8985/solr
  atlas.graph.index.search.solr.wait-searcher: false
  atlas.graph.index.search.max-result-set-size: 1000
  atlas.index.recovery.enable: false

  # It wants these two addresses, though nothing may listen there.
  atlas.kafka.bootstrap.servers: 127.0.0.1:1
  atlas.kafka.zookeeper.connect: 127.0.0.1:1
  atlas.kafka.max.block.ms: 0
  atlas.notification.embedded: false
  atlas.notification.consumer.disabled: true
  atlas.notification.create.topics: false

  atlas.authorizer.impl: none # the gate decides
  atlas.rest-csrf.enabled: true
  atlas.authentication.method.kerberos: false
  atlas.authentication.method.trustedproxy: false
  atlas.authentication.method.file: true
  atlas.authentication.method.file.filename: /etc/atlas/accounts.properties
  atlas.authentication.method.ldap: true
  atlas.authentication.method.ldap.type: ldap
  atlas.authentication.method.ldap.url: ldaps://{{ dms.keycloak.fqdn }}
  atlas.authentication.method.ldap.bind.dn: cn=atlas,ou=services,dc=dms
  atlas.authentication.method.ldap.bind.password: "{{ lookup('dms.platform.secret', 'atlas/directory-password') }}"
  atlas.authentication.method.ldap.base.dn: ou=people,dc=dms
  atlas.authentication.method.ldap.userDNpattern: uid={0},ou=people,dc=dms
  atlas.authentication.method.ldap.groupSearchBase: ou=groups,dc=dms
  atlas.authentication.method.ldap.groupSearchFilter: (member={0})
  atlas.authentication.method.ldap.groupRoleAttribute: cn
  atlas.authentication.method.ldap.referral: ignore
  atlas.authentication.method.ldap.ugi-groups: false

atlas_berkeley_db:
  je.lock.timeout: 60 s
  je.freeDisk: 268435456 # it stops writing with less free, and the default is 5 GB

atlas_accounts:
  admin: "ADMIN::{{ atlas_admin_password | dms.platform.spring_credential('admin') }}"
  dms-catalogue: "CATALOGUE::{{ atlas_catalogue_password | dms.platform.spring_credential('dms-catalogue') }}"
atlas_solr_login:
  httpBasicAuthUser: atlas
  httpBasicAuthPassword: "{{ lookup('dms.platform.secret', 'atlas-solr/password') }}"

atlas_files:
  /etc/atlas/atlas-application.properties:
    content: "{{ atlas_properties | combine(atlas_settings) | dms.platform.java_properties }}"
    secret: true
  /etc/atlas/accounts.properties: {content: "{{ atlas_accounts | dms.platform.java_properties }}", secret: true}
  /etc/atlas/solr.properties: {content: "{{ atlas_solr_login | dms.platform.java_properties }}", secret: true}
  /etc/atlas/trust.p12: {base64: "{{ lookup('dms.platform.secret', 'ca/truststore') }}"}
  /etc/atlas/log4j.properties: {content: "{{ lookup('file', 'log4j.properties') }}\n"}
  /etc/atlas/logback.xml: {content: "{{ lookup('file', 'logback.xml') }}\n"}
  /srv/dms/atlas/graph/je.properties: {content: "{{ atlas_berkeley_db | dms.platform.java_properties }}"}
  /etc/atlas/loopback.nft: {content: "{{ lookup('file', 'loopback.nft') }}\n"}

atlas_command:
  - -Duser.timezone=UTC
  - -Djava.net.preferIPv4Stack=true
  - -Datlas.home={{ atlas_home }}
  - -Datlas.conf=/etc/atlas
  - -Datlas.data={{ atlas_data }}
  - -Datlas.log.dir=/tmp
  - -Dlog4j.configuration=file:/etc/atlas/log4j.properties # for 2.1
  - -Dlogback.configurationFile=/etc/atlas/logback.xml
  - -Dslf4j.provider=ch.qos.logback.classic.spi.LogbackServiceProvider # the war has two
  - -Djavax.net.ssl.trustStore=/etc/atlas/trust.p12
  - -Djavax.net.ssl.trustStorePassword={{ dms.store_password }}
  - -Dsolr.httpclient.builder.factory=org.apache.solr.client.solrj.impl.PreemptiveBasicAuthClientBuilderFactory
  - -Dsolr.httpclient.config=/etc/atlas/solr.properties
  - -classpath
  - /etc/atlas:{{ atlas_home }}/webapp/WEB-INF/classes:{{ atlas_home }}/webapp/WEB-INF/lib/*
  - org.apache.atlas.Atlas
  - -app
  - "{{ atlas_home }}/webapp"

atlas_gate:
  socket: /run/atlas-gate/http.sock
  people: /etc/atlas/people.json
  atlas: {url: "http://127.0.0.1:21000", login: "dms-catalogue:{{ atlas_catalogue_password }}"}
atlas_gate_files: >-
  {{ 'extensions/catalogue/gate.py' | dms.platform.host_program('atlas')
  | combine({'/etc/atlas/gate.json': {'content': atlas_gate | to_json, 'secret': true}}) }}
