---
- name: Provide the hosts
  ansible.builtin.import_playbook: provide.yml
  vars:
    dms_tries_site: true
    # Not in a restore or a rebuild: a platform that lacks a host cannot spare another.
    dms_resizes: >-
      {{ dms_restoring is not defined and ansible_run_tags | intersect(['all', 'resize']) | length > 0
      and 'resize' not in ansible_skip_tags }}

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

- name: Change flavors
  ansible.builtin.import_playbook: resize.yml

- name: Set up every host
  hosts: all:!dms_absent
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Set up the host
      ansible.builtin.import_role:
        name: dms.platform.host
        rolespec_validate: false
      tags: host
