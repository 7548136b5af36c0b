---
- name: Check that the host is this environment's
  dms.platform.claim:
    check_clock: false

- name: Take the platform's names out of /etc/hosts
  ansible.builtin.command:
    argv: ["{{ host_merge_names }}", /dev/null]
    removes: "{{ host_merge_names }}"

- name: Remove the services and their data
  dms.platform.removal:
