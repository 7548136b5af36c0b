# yaml-language-server: $schema=../../cli/dmsctl/platform.schema.json
---
domain: hdfs.test
hosts:
  kdc: {services: [kerberos]}
  node: {services: [namenode, secondary-namenode, datanode], volume: 5 GB}
