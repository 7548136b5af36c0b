---
- name: Remove what this environment made
  hosts: all
  gather_facts: false
  tasks:
    - name: Insist on a confirmation
      ansible.builtin.assert:
        that: ansible_check_mode or (dms_confirmed | default(false) | bool)
        fail_msg: This deletes all the platform's data. See what with --check, then add -e dms_confirmed=true.
        quiet: true

    - name: Remove the lab
      dms.platform.lab:
        state: absent
      run_once: true
      when: dms.provider == "lab"

    - name: Clear the hosts
      ansible.builtin.import_role:
        name: dms.platform.host
        tasks_from: leave
      when: dms.provider == "static"
