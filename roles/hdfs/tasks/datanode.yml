---
- name: Run the DataNode
  tags: hdfs
  vars:
    hdfs_daemon: datanode
    hdfs_class: datanode.DataNode
  dms.platform.service:
    name: datanode
    account: hdfs
    directories:
      /srv/dms/datanode: {}
    units:
      hdfs-datanode: "{{ hdfs_unit }}"
