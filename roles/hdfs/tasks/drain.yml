---
- name: Copy blocks off the DataNodes that leave
  dms.platform.hdfs_drain:
    url: "{{ hdfs_namenode_url }}"
    principal: "{{ hdfs_principal }}"
    exclude_file: "{{ hdfs_exclude_file }}"
    datanodes: "{{ hdfs_leaving | default([]) }}"
    timeout: "{{ hdfs_drain_timeout }}"
