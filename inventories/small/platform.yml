# yaml-language-server: $schema=../../cli/dmsctl/platform.schema.json
# CKAN and HDFS alone, with no accounts but admin.
provider: lab
domain: lab.test

hosts:
  ckan: {services: [ckan], volume: 40 GB, public: true}
  nn-1: {services: [namenode, kerberos], volume: 5 GB}
  nn-2: {services: [secondary-namenode], volume: 5 GB}
  dn: {services: [datanode], count: 2, volume: 20 GB}

ckan:
  title: Research data
  max_upload: 10 GB

hdfs:
  replication: 2
