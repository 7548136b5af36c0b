---
- name: Reserve the public addresses
  hosts: all
  gather_facts: false
  tasks:
    - name: Reserve floating IPs
      dms.platform.openstack:
        state: addresses
      run_once: true
