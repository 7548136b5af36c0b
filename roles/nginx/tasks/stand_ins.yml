---
- name: Stand in for the certificate that ACME has yet to bring
  tags: [ckan, nginx]
  ansible.builtin.include_role:
    name: dms.platform.acme
    tasks_from: stand_in
    apply: {tags: [ckan, nginx]}
  loop: "{{ dms_host.sites | selectattr('acme') | map(attribute='acme_part') }}"
  loop_control:
    loop_var: nginx_acme_part
  vars:
    acme_part: "{{ nginx_acme_part }}"
