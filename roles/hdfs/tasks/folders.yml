---
- name: Wait for every DataNode, and make HDFS's folders
  tags: hdfs
  dms.platform.hdfs_cluster:
    namenodes: "{{ dms.hdfs.urls }}"
    principal: "{{ hdfs_principal }}"
    datanodes: "{{ dms.hdfs.datanodes }}"
    exclude_file: "{{ hdfs_exclude_file }}"
    folders: "{{ hdfs_folders | combine(hdfs_nifi_folders if dms.nifi is defined else {}) }}"
    people: "{{ lookup('dms.platform.view', 'home_quotas') }}"
    locked_out: "{{ dms.groups.locked_out if dms.keycloak is defined else omit }}"
    timeout: "{{ hdfs_cluster_timeout }}"
