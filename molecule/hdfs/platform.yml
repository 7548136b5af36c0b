---
domain: hdfs.test
hosts:
  kdc: {services: [kerberos]}
  node: {services: [namenode, secondary-namenode, datanode], volume: 5 GB}
