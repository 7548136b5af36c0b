---
- name: Run the DataNode
  tags: hdfs
  vars:
    hdfs_daemon: datanode
    hdfs_class: server.datanode.DataNode
    hdfs_own_service:
      ExecStop: [-/usr/local/lib/dms/stop-datanode, "{{ dms_host.fqdn }}"]
  dms.platform.service:
    name: datanode
    account: hdfs
    directories:
      /srv/dms/datanode: {}
    files:
      /usr/local/lib/dms/stop-datanode:
        content: "{{ lookup('file', 'stop-datanode.sh') }}\n"
        mode: "0755"
    units:
      hdfs-datanode: "{{ hdfs_unit }}"
