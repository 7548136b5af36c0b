---
- name: Bring principals up to date
  dms.platform.principals:
    database: "{{ kerberos_data }}/realm/principal"
    services: "{{ dms.kerberos.principals | dms.platform.service_passwords(kerberos_seed) }}"
    people:
      admin: "{{ lookup('dms.platform.secret', 'kerberos/admin-password') }}"
      dms-verify: "{{ lookup('dms.platform.secret', 'kerberos/verify-password') }}"
    seed: "{{ kerberos_seed }}"
    withdraw: "{{ kerberos_withdraw | default(false) }}"
