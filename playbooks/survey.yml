---
# For a check run, in which no host is made.
- name: Find the hosts
  ansible.builtin.import_playbook: provide.yml

- name: Ask what data there is
  hosts: all:!dms_absent
  gather_facts: false
  tasks:
    - name: Check that the hosts are this environment's
      dms.platform.claim:

    - name: Look for data
      dms.platform.stores:
