---
# A host that is down does not keep the others from being saved.
- name: Back up
  hosts: dms_backed_up
  gather_facts: false
  tasks:
    - name: Lock the hosts
      dms.platform.claim:
        check_clock: false
      register: dms_found

    - name: Prepare secrets, and fetch software
      dms.platform.prepare:
      run_once: true
      register: dms_run

    - name: Unpack restic
      dms.platform.releases:
        names: [restic]

    - name: Bring the settings up to date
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
      when: inventory_hostname == dms.backup.leader

    - name: Save the data
      dms.platform.backup:
        step: stores
        id: "{{ dms_backup_id }}"
