---
- name: Ask every host how it is
  hosts: all
  gather_facts: false
  tasks:
    - name: Probe the services
      dms.platform.health:
        units: "{{ dms_host.units }}"
        checks: "{{ dms_host.health }}"
