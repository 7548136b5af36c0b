---
- name: Run the SecondaryNameNode
  tags: hdfs
  vars:
    hdfs_daemon: secondary-namenode
    hdfs_class: server.namenode.SecondaryNameNode
  dms.platform.service:
    name: secondary-namenode
    account: hdfs
    directories:
      /srv/dms/secondary-namenode: {}
    units:
      hdfs-secondary-namenode: "{{ hdfs_unit }}"
