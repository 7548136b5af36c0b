---
- name: Point the host at the KDC
  tags: kerberos
  dms.platform.service:
    name: kerberos-client
    files:
      /etc/krb5.conf:
        content: "{{ dms.kerberos.realm | dms.platform.krb5_conf(dms.domain, dms.kerberos.kdc) }}"
