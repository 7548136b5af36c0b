---
- name: Run the failover controller
  tags: hdfs
  vars:
    hdfs_daemon: hdfs-failover
    hdfs_class: tools.DFSZKFailoverController
    hdfs_own_options: [-Dzookeeper.sasl.client=false] # its certificate says who it is
    hdfs_own_service:
      # So ZooKeeper holds nothing that could be lost. Where the election's node exists, this leaves it and fails.
      ExecStartPre: "{{ ['-' ~ hdfs_java] + hdfs_command[1:] + ['-formatZK', '-nonInteractive'] }}"
      ReadWritePaths: []
  dms.platform.service:
    name: hdfs-failover
    account: hdfs
    units:
      hdfs-failover: "{{ hdfs_unit }}"
