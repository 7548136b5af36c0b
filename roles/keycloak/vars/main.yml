---
keycloak_home: "{{ dms_run.releases.keycloak }}"
keycloak_environment:
  JAVA_HOME: "{{ keycloak_home }}/java"
  JAVA_OPTS: >- # kc.sh passes them twice through the echo of dash, which halves backslashes
    {{ ('keycloak' | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory)
    + ['-Djava.net.preferIPv4Stack=true'] + keycloak_java_options) | map('quote') | join(' ') | regex_replace('(\\)', '\1\1\1\1') }}
  DBUS_SYSTEM_BUS_ADDRESS: unix:path=/nonexistent # it would ask the host's bus for SSSD
  LC_ALL: C.UTF-8

keycloak_settings:
  db-url: jdbc:postgresql://127.0.0.1/keycloak
  db-username: keycloak
  db-password: "{{ lookup('dms.platform.secret', 'keycloak/database-password') }}"
  db-pool-max-size: 40
  cache: local
  http-enabled: true
  http-host: 127.0.0.1
  http-port: 8180
  proxy-headers: xforwarded
  hostname: "{{ dms.keycloak.url }}"
  hostname-backchannel-dynamic: true # the other services stay on the inner name
  truststore-paths: "{{ (['/usr/local/share/ca-certificates/dms.crt'] + dms.site.authority_files) | join(',') }}"
  bootstrap-admin-client-id: dmsctl
  bootstrap-admin-client-secret: "{{ lookup('dms.platform.secret', 'keycloak/setup-secret') }}"
  log-console-format: "%p %c{1}: %s%e%n"

keycloak_brute_force:
  bruteForceProtected: true
  failureFactor: 10
  waitIncrementSeconds: 60
  maxFailureWaitSeconds: 900

keycloak_realm:
  realm: "{{ dms.keycloak.realm }}"
  enabled: true
  displayName: "{{ dms.domain }}"
  registrationAllowed: false
  resetPasswordAllowed: false
  editUsernameAllowed: false
  loginWithEmailAllowed: false
  duplicateEmailsAllowed: true # someone who has left keeps their entry
  ssoSessionIdleTimeout: 14400
  ssoSessionMaxLifespan: 43200
  # What the KDC accepts, since Keycloak would not show the KDC's reason.
  passwordPolicy: length(8) and maxLength(200) and notUsername(undefined)

keycloak_mail:
  resetPasswordAllowed: true
  emailTheme: dms
  smtpServer:
    dms.site: "true" # tells ours from one that an admin has set
    host: "{{ dms.site.smtp.server }}"
    port: "{{ dms.site.smtp.port | string }}"
    from: "{{ dms.site.smtp.sender }}"
    ssl: "{{ (dms.site.smtp.port == 465) | string | lower }}"
    starttls: "{{ (dms.site.smtp.port != 465) | string | lower }}"
    auth: "{{ (dms.site.smtp.user is not none) | string | lower }}"
    user: "{{ dms.site.smtp.user or 'nobody' }}"

keycloak_provider:
  entity_id: "{{ dms.keycloak.issuer }}"
  mapper: {socket: /run/institution-registrar/sign-in.sock, prefix: "{{ dms.subject_prefix }}", syncMode: INHERIT}

# The file owns these, so Keycloak neither asks for them nor judges them.
keycloak_profile:
  attributes:
    - {name: username, displayName: "${username}", permissions: &read_only {view: [admin, user], edit: [admin]}}
    - {name: email, displayName: "${email}", permissions: *read_only}
    - {name: firstName, displayName: "${fullName}", permissions: *read_only}

# With no import and no cache, Keycloak holds no copy of a person that could go stale.
keycloak_federation:
  id: "{{ dms.keycloak.federation }}"
  name: directory
  providerId: ldap
  config:
    enabled: true
    vendor: other
    connectionUrl: ldaps://{{ dms_host.fqdn }}
    connectionTimeout: 10000
    readTimeout: 60000
    authType: simple
    bindDn: cn=keycloak,ou=services,dc=dms
    usersDn: ou=people,dc=dms
    userObjectClasses: inetOrgPerson, dmsAccount
    usernameLDAPAttribute: uid
    rdnLDAPAttribute: uid
    uuidLDAPAttribute: entryUUID
    importEnabled: false
    cachePolicy: NO_CACHE
    syncRegistrations: false
    trustEmail: true
    editMode: WRITABLE # for passwords; the directory refuses any other write
    usePasswordModifyExtendedOp: true
    validatePasswordPolicy: true

keycloak_mappers:
  - name: username
    providerId: user-attribute-ldap-mapper
    config: {<<: &from_ldap {read.only: true, always.read.value.from.ldap: true}, user.model.attribute: username, ldap.attribute: uid}
  - name: email
    providerId: user-attribute-ldap-mapper
    config: {<<: *from_ldap, user.model.attribute: email, ldap.attribute: mail}
  - name: name
    providerId: user-attribute-ldap-mapper
    config: {<<: *from_ldap, user.model.attribute: firstName, ldap.attribute: cn}
  - name: enabled
    providerId: user-attribute-ldap-mapper
    config: {<<: *from_ldap, user.model.attribute: enabled, ldap.attribute: dmsEnabled}
  - name: groups
    providerId: group-ldap-mapper
    config:
      groups.dn: ou=groups,dc=dms
      group.name.ldap.attribute: cn
      group.object.classes: groupOfNames
      membership.ldap.attribute: member
      membership.attribute.type: DN
      membership.user.ldap.attribute: uid
      user.roles.retrieve.strategy: LOAD_GROUPS_BY_MEMBER_ATTRIBUTE
      preserve.group.inheritance: false
      groups.path: /
      mode: LDAP_ONLY

keycloak_groups_claim:
  name: groups
  protocol: openid-connect
  protocolMapper: oidc-group-membership-mapper
  config: {claim.name: groups, full.path: "false", access.token.claim: "true", userinfo.token.claim: "true"}

keycloak_closed_client:
  enabled: true
  publicClient: false
  standardFlowEnabled: false
  directAccessGrantsEnabled: false
  fullScopeAllowed: false # an admin's token for a service must not also open Keycloak's own API
keycloak_gateway_client:
  clientId: hdfs-gateway
  standardFlowEnabled: true # for links to files
  redirectUris: ["{{ dms.gateway.site }}/_dms/signed-in"]
  attributes:
    pkce.code.challenge.method: S256
  protocolMappers:
    - &for_the_gateway
      name: for the gateway
      protocol: openid-connect
      protocolMapper: oidc-audience-mapper
      config: {included.custom.audience: hdfs-gateway, access.token.claim: "true", introspection.token.claim: "true"}
keycloak_transfers_client:
  clientId: transfers # it only asks about others' tokens
keycloak_ckan_client:
  clientId: ckan
  standardFlowEnabled: true
  redirectUris: ["{{ dms.ckan.url }}/oauth2/callback"]
  attributes:
    pkce.code.challenge.method: S256
    post.logout.redirect.uris: "{{ dms.ckan.url }}/*"
  protocolMappers: ["{{ keycloak_groups_claim }}"]
keycloak_hue_client:
  clientId: hue
  standardFlowEnabled: true
  redirectUris: ["{{ dms.hue.url }}/oidc/callback/"]
keycloak_monitoring_client:
  clientId: monitoring
  standardFlowEnabled: true
  redirectUris: ["{{ dms.monitoring.url }}/oauth2/callback"]
  attributes:
    pkce.code.challenge.method: S256
    access.token.lifespan: "60" # how long the dashboard stays open when Keycloak says no more
  protocolMappers:
    - name: groups
      protocol: openid-connect
      protocolMapper: oidc-group-membership-mapper
      config: {claim.name: groups, full.path: "false", id.token.claim: "true"}
keycloak_nifi_client:
  clientId: nifi
  standardFlowEnabled: true
  redirectUris: ["{{ dms.nifi.url }}/nifi-api/access/oidc/callback"]
  attributes:
    # NiFi checks a token's algorithm, but not whom it is for. So no other client may have this one.
    access.token.signed.response.alg: ES384
    id.token.signed.response.alg: ES384
    access.token.lifespan: "{{ keycloak_token_life | string }}"
    post.logout.redirect.uris: "{{ dms.nifi.url }}/*"
keycloak_public_client:
  clientId: "{{ dms.keycloak.public_client }}"
  publicClient: true
  directAccessGrantsEnabled: true
  attributes:
    oauth2.device.authorization.grant.enabled: "true"
    access.token.lifespan: "{{ keycloak_token_life | string }}"
  protocolMappers:
    - "{{ keycloak_groups_claim }}"
    - name: for CKAN
      protocol: openid-connect
      protocolMapper: oidc-audience-mapper
      config: {included.custom.audience: ckan, access.token.claim: "true", introspection.token.claim: "true"}
    - *for_the_gateway
    - name: for transfers
      protocol: openid-connect
      protocolMapper: oidc-audience-mapper
      config: {included.custom.audience: transfers, access.token.claim: "true", introspection.token.claim: "true"}
    - name: for Vault
      protocol: openid-connect
      protocolMapper: oidc-audience-mapper
      config: {included.custom.audience: vault, access.token.claim: "true", introspection.token.claim: "true"}
