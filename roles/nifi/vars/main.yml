---
nifi_home: "{{ dms_run.releases.nifi }}"
nifi_data: "{{ dms.data_root }}/nifi"
nifi_authority: /usr/local/share/ca-certificates/dms.crt
nifi_principal: nifi/{{ dms_host.fqdn }}

nifi_properties:
  nifi.nar.library.directory: "{{ nifi_home }}/lib"
  nifi.nar.library.autoload.directory: "{{ nifi_data }}/extensions"
  nifi.nar.persistence.provider.properties.directory: "{{ nifi_data }}/nars"
  nifi.nar.working.directory: /var/cache/nifi/nar
  nifi.web.jetty.working.directory: /var/cache/nifi/jetty
  nifi.authorizer.configuration.file: /etc/nifi/authorizers.xml
  nifi.state.management.configuration.file: /etc/nifi/state-management.xml
  nifi.state.management.provider.local: local

  nifi.flow.configuration.file: "{{ nifi_data }}/flow.json.gz"
  nifi.flow.configuration.archive.dir: "{{ nifi_data }}/earlier-flows"
  nifi.flow.configuration.archive.max.count: 100
  nifi.flowservice.writedelay.interval: 500 ms
  nifi.flowcontroller.autoResumeState: true
  nifi.flowcontroller.graceful.shutdown.period: 4 sec # a transfer's call does not end in any such time
  nifi.bored.yield.duration: 25 millis # how often an idle task looks for work
  nifi.kerberos.krb5.file: /etc/krb5.conf
  nifi.sensitive.props.key: "{{ lookup('dms.platform.secret', 'nifi/sensitive-key') }}"
  nifi.sensitive.props.algorithm: NIFI_PBKDF2_AES_GCM_256

  nifi.database.directory: "{{ nifi_data }}/history"
  nifi.flowfile.repository.directory: "{{ nifi_data }}/flowfiles"
  nifi.content.repository.directory.default: "{{ nifi_data }}/content"
  nifi.content.repository.archive.enabled: false # or provenance would keep each request's ticket
  nifi.provenance.repository.implementation: org.apache.nifi.provenance.WriteAheadProvenanceRepository
  nifi.provenance.repository.directory.default: "{{ nifi_data }}/provenance"
  nifi.provenance.repository.max.storage.time: 90 days
  nifi.provenance.repository.max.storage.size: 1 GB
  nifi.provenance.repository.max.attribute.length: 65536
  nifi.provenance.repository.indexed.fields: EventType, FlowFileUUID, Filename, ProcessorID, Relationship
  nifi.provenance.repository.indexed.attributes: transfer.id, transfer.user, transfer.source, transfer.target, transfer.outcome

  nifi.web.https.host: 127.0.0.1
  nifi.web.https.port: 8473
  nifi.web.proxy.host: "{{ dms.nifi.url | urlsplit('hostname') }}:{{ dms.nifi.url | urlsplit('port') or 443 }}, {{ dms.nifi.url | urlsplit('hostname') }}"
  nifi.remote.input.http.enabled: false
  nifi.security.keystoreType: PEM
  nifi.security.keystore.privateKey: /run/nifi/own.key
  nifi.security.keystore.certificate: /run/nifi/own.crt
  nifi.security.truststoreType: PEM
  nifi.security.truststore.certificate: /run/nifi/trusted.crt

  nifi.security.user.authorizer: policies
  nifi.security.user.oidc.discovery.url: file:///etc/nifi/keycloak.json # so that it starts without Keycloak
  nifi.security.user.oidc.truststore.strategy: NIFI
  nifi.security.user.oidc.connect.timeout: 30 secs
  nifi.security.user.oidc.read.timeout: 30 secs
  nifi.security.user.oidc.client.id: nifi
  nifi.security.user.oidc.client.secret: "{{ lookup('dms.platform.secret', 'nifi/client-secret') }}"
  # NiFi takes any token of the realm with this algorithm, and Keycloak uses it for NiFi's client alone.
  nifi.security.user.oidc.preferred.jwsalgorithm: ES384
  # An account made in Keycloak can have an admin's name, but not a subject from the directory.
  nifi.security.user.oidc.claim.identifying.user: sub
  nifi.security.identity.mapping.pattern.directory: ^{{ dms.subject_prefix }}(.+)$
  nifi.security.identity.mapping.value.directory: $1

# So that a message which was acknowledged outlasts a power cut.
nifi_flushing:
  nifi.flowfile.repository.always.sync: true
  nifi.content.repository.always.sync: true

nifi_endpoints:
  for_browsers: "{{ dms.keycloak.issuer }}/protocol/openid-connect"
  for_nifi: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect"
nifi_keycloak:
  issuer: "{{ dms.keycloak.issuer }}"
  subject_types_supported: [public]
  authorization_endpoint: "{{ nifi_endpoints.for_browsers }}/auth"
  end_session_endpoint: "{{ nifi_endpoints.for_browsers }}/logout"
  jwks_uri: "{{ nifi_endpoints.for_nifi }}/certs"
  token_endpoint: "{{ nifi_endpoints.for_nifi }}/token"
  userinfo_endpoint: "{{ nifi_endpoints.for_nifi }}/userinfo"

nifi_files:
  /etc/nifi/nifi.properties:
    content: "{{ nifi_properties | combine(nifi_flushing if dms.nifi.streams else {}, nifi_settings) | dms.platform.java_properties('=') }}"
    secret: true
  /etc/nifi/keycloak.json: {content: "{{ nifi_keycloak | to_nice_json }}\n"}
  /etc/nifi/authorizers.xml: {content: "{{ lookup('file', 'authorizers.xml') }}\n"}
  /etc/nifi/state-management.xml: {content: "{{ lookup('file', 'state-management.xml') }}\n"}
  /etc/nifi/logback.xml: {content: "{{ lookup('file', 'logback.xml') }}\n"}
  /etc/nifi/loopback.nft: {content: "{{ lookup('file', 'loopback.nft') }}\n"}
  /etc/nifi/make-key.sh: {content: "{{ lookup('file', 'make-key.sh') }}\n"}
  /etc/nifi/make-trust.sh: {content: "{{ lookup('file', 'make-trust.sh') }}\n"}
nifi_hdfs_files:
  /etc/nifi/nifi.keytab:
    base64: "{{ [nifi_principal] | dms.platform.keytab(dms.kerberos.realm, lookup('dms.platform.secret', 'kerberos/service-seed')) }}"
    secret: true

nifi_environment:
  LC_ALL: C.UTF-8
  # For the programs that a flow runs, such as curl --negotiate.
  KRB5_CLIENT_KTNAME: /etc/nifi/nifi.keytab
  KRB5CCNAME: FILE:/run/nifi/tickets

nifi_site_trust:
  - -Djavax.net.ssl.trustStore=/run/nifi/cacerts
  - -Djavax.net.ssl.trustStorePassword={{ dms.store_password }}
nifi_command:
  - -Duser.timezone=UTC
  - -Djava.awt.headless=true
  - -Djava.net.preferIPv4Stack=true
  - -Dsun.net.http.allowRestrictedHeaders=true
  - -Dlogback.configurationFile=/etc/nifi/logback.xml
  - -Dnifi.properties.file.path=/etc/nifi/nifi.properties
  - -Dorg.apache.nifi.management.server.address=127.0.0.1:8472
  - -classpath
  - "{{ nifi_home }}/lib/*:/etc/hadoop" # so that an HDFS processor finds the platform's HDFS by itself
  - org.apache.nifi.NiFi

nifi_hdfs_services:
  Kerberos for HDFS:
    type: org.apache.nifi.kerberos.KerberosKeytabUserService
    properties:
      Kerberos Principal: "{{ nifi_principal }}@{{ dms.kerberos.realm }}"
      Kerberos Keytab: /etc/nifi/nifi.keytab

# plugins/modules/nifi_flow.py describes the keys of a processor.
nifi_steps:
  Take a request:
    type: org.apache.nifi.processors.standard.ListenHTTP
    at: [1, 0]
    properties: {Listening Port: 8471, Base Path: transfers}
    then: {success: Describe the transfer}

  Describe the transfer:
    type: org.apache.nifi.processors.standard.EvaluateJsonPath
    at: [1, 1]
    properties:
      Destination: flowfile-attribute
      Return Type: json # or a request with a list in it would be dropped
      transfer.id: $.id
      transfer.user: $.user
      transfer.source: $.source
      transfer.target: $.target
    then: {matched: Transfer}

  Transfer:
    <<: &call
      type: org.apache.nifi.processors.standard.InvokeHTTP
      secrets: [Authorization]
      retry: {relationships: [Failure, Retry, No Retry], first: 2 sec, longest: 5 mins}
    at: [1, 2]
    tasks: 16
    properties:
      <<: &post
        HTTP Method: POST
        Request Content-Type: application/json
        Response Redirects Enabled: "False"
      HTTP URL: http://127.0.0.1:8470/attempts
      Socket Read Timeout: 0 secs # none: the call lasts as long as the transfer
      Response Body Attribute Name: transfer.outcome
      Response Body Attribute Size: 1024
    then: {Original: Record the lineage}

  Record the lineage:
    <<: *call
    at: [1, 3]
    tasks: 4
    properties:
      <<: *post
      HTTP URL: http://127.0.0.1:8470/lineage
      Socket Read Timeout: 10 mins
      Response Body Attribute Name: transfer.lineage

  Start a standing transfer:
    <<: *call
    at: [0, 1]
    tasks: 2
    every: 200 millis # with no timer to feed it, it would spin
    properties:
      <<: *post
      HTTP URL: http://127.0.0.1:8470/due
      Socket Read Timeout: 10 mins
      Response Body Attribute Name: transfer.started
