# yaml-language-server: $schema=../../cli/dmsctl/platform.schema.json
# The small platform on the test cloud that `make cloud-up` starts.
provider: openstack
domain: cloud.test

openstack:
  cloud: lab
  image: Debian 12
  flavor: m1.small
  external_network: public
  ssh_from: [192.0.2.0/24]

hosts:
  ckan: {services: [ckan, keycloak, hdfs-gateway], volume: 40 GB, public: true}
  nn-1: {services: [namenode, secondary-namenode, kerberos], volume: 5 GB}
  dn: {services: [datanode], count: 2, volume: 20 GB}

hdfs:
  replication: 2

users:
  ana: {email: ana@example.org}
