---
openldap_socket: ldapi://%2Frun%2Fopenldap%2Fldapi
openldap_relay: password-relay/{{ dms_host.fqdn }}
openldap_sasl:
  mech_list: EXTERNAL
  pwcheck_method: saslauthd
  saslauthd_path: /run/password-relay/check

openldap_readers: >-
  {{ {'keycloak': 'openldap/keycloak-password', 'hdfs': 'openldap/hdfs-password'}
  | combine({'atlas': 'atlas/directory-password'} if dms.atlas is defined else {},
  {'registrar': 'institution/directory-password'} if dms.institution is defined else {}) }}
