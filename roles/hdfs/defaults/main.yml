---
hdfs_java_options: []
hdfs_client_heap: 1g
hdfs_cluster_timeout: 600
hdfs_drain_timeout: 1800
