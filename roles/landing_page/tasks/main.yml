---
- name: Write the landing page
  tags: [keycloak, landing-page]
  dms.platform.service:
    name: landing-page
    files:
      /var/www/dms/index.html:
        template: index.html.j2
      /var/www/dms/ca.crt:
        content: "{{ lookup('dms.platform.secret', 'ca/certificate') }}"
      /var/www/dms/krb5.conf:
        content: "{{ dms.kerberos.realm | dms.platform.krb5_conf(dms.domain, dms.kerberos.kdc) | split('\n', 1) | last }}"
