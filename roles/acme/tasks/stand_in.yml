---
- name: Make room for ACME
  dms.platform.service:
    name: "{{ acme_name }}"
    directories: "{{ {acme_home: {}, acme_home ~ '/web': {} } }}"

# nginx needs a certificate to start, and the CA needs nginx.
- name: Start with the platform's own certificate
  ansible.builtin.command:
    argv: [ln, --symbolic, /etc/dms/tls, "{{ acme_home }}/current"]
    creates: "{{ acme_home }}/current"
