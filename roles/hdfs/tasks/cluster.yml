---
- name: Wait for every DataNode, and make HDFS's folders
  tags: hdfs
  dms.platform.hdfs_cluster:
    url: "{{ hdfs_namenode_url }}"
    principal: "{{ hdfs_principal }}"
    datanodes: "{{ dms.hdfs.datanodes }}"
    exclude_file: "{{ hdfs_exclude_file }}"
    folders: "{{ hdfs_folders }}"
    timeout: "{{ hdfs_cluster_timeout }}"
