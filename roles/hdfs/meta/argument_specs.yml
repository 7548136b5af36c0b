---
argument_specs:
  namenode:
    short_description: The NameNode
    options:
      hdfs_java_options:
        type: list
        elements: str
        description: Further options for the JVM of every HDFS daemon.
      hdfs_client_heap:
        type: str
        description: The heap of the hdfs and hadoop commands.
      hdfs_cluster_timeout:
        type: int
        description: Seconds to wait for the DataNodes and the end of safe mode.
      hdfs_drain_timeout:
        type: int
        description: Seconds that prune waits for blocks to be copied.
