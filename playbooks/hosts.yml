---
- name: Provide the hosts
  ansible.builtin.import_playbook: provide.yml

- name: Look before changing anything
  hosts: all:!dms_absent
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: Lock the hosts
      dms.platform.claim:
      register: dms_found

    - name: Prepare secrets, and fetch software
      dms.platform.prepare:
      run_once: true
      register: dms_run

- name: Set up every host
  hosts: all:!dms_absent
  gather_facts: false
  any_errors_fatal: true
  roles:
    - role: dms.platform.host
      tags: host
