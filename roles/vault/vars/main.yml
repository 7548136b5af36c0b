---
vault_program: "{{ dms_run.releases.vault }}/vault"
vault_store: "{{ dms.data_root }}/vault/store"
vault_operator_home: /usr/local/lib/dms/vault
vault_operator: [/usr/bin/python3, -Bm, dms.plugins.module_utils.vault_operator]
vault_operator_as_root: "{{ ['+' ~ vault_operator[0]] + vault_operator[1:] }}"
vault_environment:
  DBUS_SESSION_BUS_ADDRESS: unix:path=/nonexistent # one of its database drivers would start a bus

vault_files:
  /etc/vault/vault.json:
    content: "{{ vault_settings | to_nice_json }}\n"
  /etc/vault/seal-secret:
    content: "{{ lookup('dms.platform.secret', 'vault/seal-secret') }}"
    secret: true
    group: root
    mode: "0600"
  /etc/vault/loopback.nft:
    content: "{{ lookup('file', 'loopback.nft') }}\n"
  /usr/local/sbin/dms-vault:
    template: dms-vault.sh.j2
    mode: "0755"

# The ports are below 1024, so that no other account can listen there while Vault is down, and be sent its key.
vault_settings:
  api_addr: "{{ dms.vault.inner_url }}"
  cluster_addr: https://127.0.0.1:821
  listener:
    - tcp:
        address: 127.0.0.1:820
        tls_disable: true
        x_forwarded_for_authorized_addrs: 127.0.0.1
        x_forwarded_for_reject_not_present: false
  storage:
    raft: # unlike `file`, it flushes each write
      path: "{{ vault_store }}"
      node_id: vault
      performance_multiplier: 1 # a lone node need not wait long to elect itself
  disable_mlock: true # it would pin the whole store in memory
  user_lockout:
    - userpass: {disable_lockout: "true"} # the one password is random, and a lockout would stop every transfer

vault_mounts:
  audit:
    journal: {type: file, options: {file_path: stdout, elide_list_responses: "true"}}
  auth:
    keycloak: {type: jwt}
    userpass: {type: userpass}
  mounts:
    credentials: {type: kv, options: {version: "2"}}

vault_policies:
  person:
    credentials/data/PERSON/*: {capabilities: [create, read, update, delete]}
    credentials/metadata/PERSON/*:
      capabilities: [create, read, update, delete, list]
      denied_parameters: {max_versions: []}
    auth/token/lookup-self: {capabilities: [read]} # `vault login` asks
  transfers:
    credentials/data/*: {capabilities: [read]}

vault_token:
  token_type: batch # not stored, so that logins cannot fill the volume
  token_no_default_policy: true # it would give each a cubbyhole

vault_person_login:
  role_type: jwt
  user_claim: preferred_username
  bound_audiences: [vault]
  bound_claims_type: glob
  bound_claims:
    sub: "{{ dms.subject_prefix }}*" # an account that was made in Keycloak itself could have any name
    azp: "{{ dms.keycloak.public_client }}"
    typ: Bearer
  token_policies: [person]
  token_ttl: 600

vault_transfers_login:
  token_policies: [transfers]
  token_ttl: 3600
  token_bound_cidrs: "{{ dms_run.members.values() | map(attribute='address') | list }}"

vault_objects:
  credentials/config: {max_versions: 1}
  auth/keycloak/config:
    # Not by discovery, which insists on reaching the issuer under its public name.
    jwks_url: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect/certs"
    jwks_ca_pem: "{{ lookup('dms.platform.secret', 'ca/certificate') }}"
    bound_issuer: "{{ dms.keycloak.issuer }}"
    default_role: person
  auth/keycloak/role/person: "{{ vault_token | combine(vault_person_login) }}"
