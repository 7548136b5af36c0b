---
- name: Find what has left the file
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Insist on a confirmation
      ansible.builtin.assert:
        that: ansible_check_mode or (dms_confirmed | default(false) | bool)
        fail_msg: This deletes data. See what with --check, then add -e dms_confirmed=true.
        quiet: true
      run_once: true

    - name: Lock the hosts
      dms.platform.claim:
      register: dms_found

    - name: Compare the hosts with the file
      dms.platform.prepare:
        look_only: true
      run_once: true
      register: dms_run

    # A lab or cloud host goes as a whole. A static one stays, so it has to be cleared.
    - name: Reach the hosts that are no longer listed
      ansible.builtin.add_host:
        name: "{{ item }}"
        groups: dms_retired
        ansible_host: "{{ dms_run.leftovers[item].ssh_address }}"
        ansible_user: "{{ ansible_user }}"
        ansible_port: "{{ ansible_port }}"
        ansible_become: "{{ ansible_become }}"
        ansible_pipelining: true
        ansible_python_interpreter: "{{ ansible_python_interpreter }}"
        ansible_ssh_common_args: "{{ ansible_ssh_common_args }}"
        ansible_control_path: "{{ ansible_control_path }}"
        dms: "{{ dms }}"
      loop: "{{ dms_run.leftovers | difference(groups.all) }}"
      when: dms.provider == "static"
      changed_when: false

- name: Make monitoring ready
  hosts: all:!dms_retired
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Stop watching what leaves
      ansible.builtin.import_role:
        name: dms.platform.monitoring
        tasks_from: before_prune

- name: Make HDFS ready
  hosts: svc_namenode
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Save the blocks of DataNodes that leave
      ansible.builtin.import_role:
        name: dms.platform.hdfs
        tasks_from: before_prune

- name: Give up the hosts that are no longer listed
  hosts: dms_retired
  gather_facts: false
  ignore_unreachable: "{{ dms_forget_unreachable | default(false) | bool }}"
  any_errors_fatal: true
  tasks:
    - name: Clear them
      ansible.builtin.import_role:
        name: dms.platform.host
        tasks_from: leave

- name: Remove the rest
  hosts: all:!dms_retired
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Remove services and old releases
      dms.platform.removal:
        keep: "{{ dms_host.parts }}"
        keep_releases: "{{ dms_host.releases | map('extract', dms_run.releases) }}"

    - name: Remove lab hosts
      dms.platform.lab:
        state: pruned
      run_once: true
      when: dms.provider == "lab"

    - name: Remove servers, volumes and addresses
      dms.platform.openstack:
        state: pruned
      run_once: true
      when: dms.provider == "openstack"

    - name: Withdraw the keys of what was removed
      ansible.builtin.import_role:
        name: dms.platform.kerberos
        tasks_from: principals
      vars:
        kerberos_withdraw: true
      when: "'kerberos' in dms_host.parts and dms_run.leftovers | length > 0"

    - name: Forget what was removed
      ansible.builtin.import_role:
        name: dms.platform.host
        tasks_from: membership
      when: dms_found.mark is not none and dms_run.leftovers | length > 0

    - name: Unlock the hosts
      dms.platform.claim:
        state: released
