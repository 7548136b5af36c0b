---
institution_principal: dms-registrar/{{ dms_host.fqdn }}
institution_registrar:
  run: /run/institution-registrar
  rules: "{{ (lookup('dms.platform.view', 'institution') | from_json).institution }}"
  locked_out: "{{ dms.groups.locked_out }}"
  scope: "{{ dms.institution.scope }}"
  client_id: "{{ dms.institution.client_id }}"
  client_secret: "{{ lookup('dms.platform.secret', 'institution/client-secret') if dms.institution.protocol == 'oidc' else '' }}"
  roster_secret: "{{ lookup('dms.platform.secret', 'institution/roster-secret') }}"
  directory:
    url: ldapi://%2Frun%2Fopenldap%2Fldapi
    login: ["cn=registrar,ou=services,dc=dms", "{{ lookup('dms.platform.secret', 'institution/directory-password') }}"]
  kdc:
    server: "{{ dms.kerberos.kdc }}"
    realm: "{{ dms.kerberos.realm }}"
    principal: "{{ institution_principal }}"
    keytab: /etc/dms/institution-registrar.keytab
institution_files:
  /etc/dms/institution-registrar.json: {content: "{{ institution_registrar | to_json }}", secret: true}
  /etc/dms/institution-registrar.keytab:
    base64: "{{ [institution_principal] | dms.platform.keytab(dms.kerberos.realm, lookup('dms.platform.secret', 'kerberos/service-seed')) }}"
    secret: true

institution_part: "{{ dms_step.part }}"
institution_for: "{{ lookup('vars', 'institution_for_' ~ institution_part.removeprefix('institution-')) }}"
institution_for_file:
  account: dms-roster
  directories: {/etc/dms/roster: {mode: "0755"}}
  arguments: {}
institution_for_homes:
  account: hdfs
  directories: {}
  arguments: {namenodes: "{{ dms.hdfs.urls }}", principal: "hdfs/{{ dms_host.fqdn }}"}
institution_for_ckan:
  account: ckan
  directories: {}
  arguments:
    url: "{{ dms.ckan.inner_url }}"
    token: "{{ lookup('dms.platform.secret', 'ckan/xloader-token') }}"
    subject_prefix: "{{ dms.subject_prefix }}"

institution_follower_file: /etc/dms/{{ institution_part }}.json
institution_follower:
  name: "{{ institution_part }} on {{ inventory_hostname }}"
  kind: "{{ institution_part.removeprefix('institution-') }}"
  arguments: "{{ institution_for.arguments }}"
  url: "{{ dms.keycloak.inner_issuer }}"
  secret: "{{ lookup('dms.platform.secret', 'institution/roster-secret') }}"
  problems: /run/{{ institution_part }}/problems
institution_follower_unit:
  description: The institution's people, for this host
  also_reads: [/usr/local/share/ca-certificates/dms.crt]
  service:
    WorkingDirectory: /usr/local/lib/dms/{{ institution_part }}
    ExecStart: [/usr/bin/python3, -Bum, dms.extensions.institution.follower, "{{ institution_follower_file }}"]
    Environment: {LC_ALL: C.UTF-8}
    RuntimeDirectory: "{{ institution_part }}"
    RuntimeDirectoryMode: "0700"
    ReadWritePaths: "{{ institution_for.directories | list }}"
    UMask: "0022"
