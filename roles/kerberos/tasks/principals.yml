---
- name: Bring principals up to date
  dms.platform.principals:
    database: "{{ kerberos_data }}/realm/principal"
    services: "{{ dms.kerberos.principals | dms.platform.service_passwords(kerberos_seed) }}"
    service_key: "{{ kerberos_seed | dms.platform.service_key }}"
    accounts:
      admin: "{{ lookup('dms.platform.secret', 'kerberos/admin-password') }}"
      dms-verify: "{{ lookup('dms.platform.secret', 'kerberos/verify-password') }}"
    people: "{{ lookup('dms.platform.view', 'passwords', 'disabled') }}"
    # Guesses lock an account here only well after Keycloak has begun to slow them down.
    policy: {minlength: 8, maxfailure: 30, failurecountinterval: 600, lockoutduration: 600}
    seed: "{{ kerberos_seed | dms.platform.first_seed }}"
    withdraw: "{{ kerberos_withdraw | default(false) }}"
