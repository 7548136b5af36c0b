---
- name: Copy blocks off the DataNodes that leave
  tags: hdfs
  vars:
    hdfs_leaving: "{{ dms_run.leftovers.values() | selectattr('parts', 'contains', 'datanode') | map(attribute='address') }}"
  dms.platform.hdfs_drain:
    url: "{{ hdfs_namenode_url }}"
    namenodes: "{{ dms.hdfs.urls }}"
    principal: "{{ hdfs_principal }}"
    exclude_file: "{{ hdfs_exclude_file }}"
    addresses: "{{ hdfs_leaving }}"
    datanodes: "{{ dms.hdfs.datanodes }}"
    deleting: "{{ hdfs_deleting | default(false) }}"
    timeout: "{{ hdfs_drain_timeout }}"
  when: hdfs_leaving | length > 0 or hdfs_namespace.excludes
