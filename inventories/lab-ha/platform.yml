# yaml-language-server: $schema=../../cli/dmsctl/platform.schema.json
# HDFS with failover: it serves while any one host but `admin` is away.
provider: lab
domain: ha.test

hosts:
  nn: {services: [namenode, journalnode], count: 2, volume: 5 GB}
  admin: {services: [kerberos, journalnode, keycloak, hdfs-gateway], volume: 5 GB, public: true}
  dn: {services: [datanode], count: 3, volume: 20 GB}

hdfs:
  replication: 2

users:
  ana: {email: ana@example.org}

collections:
  weather: {write: [project], snapshots: {every: 1 day, keep: 30}}
