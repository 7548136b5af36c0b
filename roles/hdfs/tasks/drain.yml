---
- name: Copy blocks off the DataNodes that leave
  dms.platform.hdfs_drain:
    url: "{{ hdfs_namenode_url }}"
    principal: "{{ hdfs_principal }}"
    exclude_file: "{{ hdfs_exclude_file }}"
    addresses: "{{ dms_run.leftovers.values() | selectattr('parts', 'contains', 'datanode') | map(attribute='address') }}"
    timeout: "{{ hdfs_drain_timeout }}"
