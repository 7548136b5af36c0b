---
- name: Ask every host how it is
  hosts: all
  gather_facts: false
  tasks:
    - name: Probe the services
      dms.platform.health:
        units: "{{ dms_host.units }}"
        volume: "{{ dms.data_root if dms_host.device else omit }}"
        namenodes: "{{ dms.hdfs.urls if 'namenode' in dms_host.parts else omit }}"
        datanodes: "{{ dms.hdfs.datanodes if 'namenode' in dms_host.parts else omit }}"
        ranger: "{{ dms.ranger.inner_url if 'ranger-plugin' in dms_host.parts else omit }}"
        backs_up: "{{ 'backup' in dms_host.parts }}"
