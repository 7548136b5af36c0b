---
# The first half of `dmsctl rebuild`. What it finds decides the plan for restore.yml.
- name: Keep others out
  hosts: all:!{{ dms_rebuilt | default('all') }}
  gather_facts: false
  ignore_unreachable: true
  any_errors_fatal: true
  tasks:
    - name: Lock the other hosts
      dms.platform.claim:

- name: Give up the old server
  hosts: "{{ dms_rebuilt | default([]) }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Clear the lab host's system disk
      dms.platform.lab:
        state: cleared
      when: dms.provider == "lab"

    - name: Delete the server, and keep its volume and addresses
      dms.platform.openstack:
        state: cleared
      when: dms.provider == "openstack"

- name: Get the hosts ready
  ansible.builtin.import_playbook: hosts.yml

- name: Ask what data there is
  hosts: all
  gather_facts: false
  tasks:
    - name: Look for data
      dms.platform.stores:

- name: Finish
  ansible.builtin.import_playbook: unlock.yml
