---
# A host that is down does not keep the others from being saved.
- name: Back up
  hosts: dms_backed_up
  gather_facts: false
  tasks:
    - name: Check that the hosts are this environment's
      dms.platform.claim:
        check_clock: false
      check_mode: true # takes no lock
      register: dms_found

    # Otherwise the settings stay as the last apply left them, since they describe what runs.
    - name: The first backup
      when: ansible_play_hosts | map('extract', hostvars, ['dms_found', 'backs_up']) is not all
      block:
        - name: Lock the hosts
          dms.platform.claim:
            check_clock: false

        - name: Prepare secrets, and fetch software
          dms.platform.prepare:
            starts_nothing: true
          run_once: true
          register: dms_run

        - name: Unpack restic
          dms.platform.releases:
            names: [restic]

        - name: Set up backups
          ansible.builtin.import_role:
            name: dms.platform.backup

        - name: Unlock the hosts
          dms.platform.claim:
            state: released

    - name: Name the backup
      ansible.builtin.set_fact:
        dms_backup_id: "{{ dms_backup | default(now(utc=true, fmt='%Y-%m-%dT%H%M%SZ')) }}"
      run_once: true

    - name: Save the environment's folder
      dms.platform.backup:
        step: manifest
        id: "{{ dms_backup_id }}"

    - name: Save the data
      dms.platform.backup:
        step: stores
        id: "{{ dms_backup_id }}"
