---
# dms_restart has the units for each host, in the order in which the hosts take their turn.
- name: Keep others out
  hosts: all
  gather_facts: false
  ignore_unreachable: true
  any_errors_fatal: true
  tasks:
    - name: Lock the hosts
      dms.platform.claim:

- name: Take one host at a time
  hosts: "{{ dms_restart | default({}) | list }}"
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Restart
      dms.platform.downtime:
        step: restart
        units: "{{ dict(dms_restart[inventory_hostname] | zip(dms_restart[inventory_hostname] | map('extract', dms_host.units))) }}"
        namenodes: "{{ dms.hdfs.urls | default([]) }}"
        timeout: "{{ dms_ready_timeout | default(300) }}"
      when: dms_reboot is not defined

    - name: The whole host
      when: dms_reboot is defined
      block:
        - name: Get ready
          ansible.builtin.import_role:
            name: dms.platform.host
            tasks_from: before_downtime

        - name: Reboot
          ansible.builtin.reboot:
            reboot_timeout: "{{ 2 * dms_ready_timeout | default(300) }}"

        - name: Come back
          ansible.builtin.import_role:
            name: dms.platform.host
            tasks_from: after_downtime

- name: Finish
  ansible.builtin.import_playbook: unlock.yml
