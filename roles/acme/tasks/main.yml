---
- name: Get a certificate through ACME, and keep it renewed
  tags: [ckan, acme]
  dms.platform.service:
    name: acme
    files:
      /usr/local/lib/dms/acme:
        content: "{{ lookup('template', 'acme.sh.j2') }}"
        mode: "0755"
      /etc/dms/acme-ca.crt:
        content: "{{ dms.ckan.acme.ca or '' }}"
    units:
      dms-acme:
        description: The public certificate
        after: [nginx.service]
        service:
          ExecStart: [/usr/local/lib/dms/acme]
          ReadWritePaths: ["{{ dms.data_root }}/acme"]
