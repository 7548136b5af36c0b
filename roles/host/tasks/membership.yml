---
- name: Bring the firewall and names up to date
  ansible.builtin.import_tasks: network.yml

- name: Bring the host's mark up to date
  dms.platform.service:
    name: host
    files: "{{ host_mark_file }}"
