---
- name: Remove what this environment made
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Respect protection
      ansible.builtin.assert:
        that: not dms.protected
        fail_msg: "The environment is protected. Take `protected: true` out of platform.yml first."
        quiet: true
      run_once: true

    - name: Insist on a confirmation
      ansible.builtin.assert:
        that: ansible_check_mode or (dms_confirmed | default(false) | bool)
        fail_msg: This deletes all the platform's data. See what with --check, then add -e dms_confirmed=true.
        quiet: true
      run_once: true

    - name: Remove the lab
      dms.platform.lab:
        state: absent
      run_once: true
      when: dms.provider == "lab"

    - name: Remove servers, volumes and networks
      dms.platform.openstack:
        state: absent
        keep_data: "{{ dms_keep_data | default(false) | bool }}"
      run_once: true
      when: dms.provider == "openstack"

    - name: Hosts that stay
      when: dms.provider == "static"
      block:
        - name: Lock the hosts
          dms.platform.claim:
            check_clock: false
          register: dms_found

        - name: Compare the hosts with the file
          dms.platform.prepare:
            look_only: true
          run_once: true
          register: dms_run

        - name: Leave no host behind
          ansible.builtin.assert:
            that: dms_run.retired | length == 0
            fail_msg: What has left the file is still on {{ dms_run.retired | join(", ") }}. Run dmsctl prune first.
            quiet: true
          run_once: true

        - name: Clear the hosts
          ansible.builtin.import_role:
            name: dms.platform.host
            tasks_from: leave
