---
- name: Run the transfers' way into HDFS
  tags: [hdfs, transfers]
  vars:
    hdfs_httpfs: {part: transfers-hdfs, account: transfers, folder: /etc/transfers-hdfs, client_folder: /etc/transfers-hdfs, secret: transfers/cookie-secret}
    hdfs_httpfs_own_site:
      httpfs.http.hostname: 127.0.0.1
      httpfs.http.port: 14001
      httpfs.hadoop.filesystem.cache.purge.timeout: 600
    hdfs_client_tuning:
      dfs.checksum.combine.mode: COMPOSITE_CRC # a file's checksum is then the CRC of its content
      dfs.client.block.write.locateFollowingBlock.initial.delay.ms: 5 # closing a small file would often wait 400
      dfs.client.block.write.locateFollowingBlock.retries: 13
      dfs.client-write-packet-size: 262144
    hdfs_client_files:
      /etc/transfers-hdfs/core-site.xml: {link: /etc/hadoop/core-site.xml}
      /etc/transfers-hdfs/hdfs-site.xml:
        content: "{{ hdfs_site | combine(dms.hdfs.settings, hdfs_client_tuning) | dms.platform.hadoop_xml }}"
  dms.platform.service:
    name: transfers-hdfs
    account: transfers
    files: "{{ hdfs_httpfs_files | combine(hdfs_client_files) }}"
    units:
      transfers-hdfs:
        description: HDFS for the transfers
        also_reads: "{{ hdfs_httpfs_reads }}"
        service: "{{ hdfs_httpfs_service }}"
