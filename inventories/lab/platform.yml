# yaml-language-server: $schema=../../cli/dmsctl/platform.schema.json
# What `make up` builds.
provider: lab
domain: lab.test

hosts:
  ckan: {services: [ckan], volume: 40 GB, public: true}
  nn-1: {services: [namenode, kerberos, hdfs-gateway], volume: 5 GB, public: true}
  nn-2: {services: [secondary-namenode, keycloak], volume: 5 GB, public: true}
  admin: {services: [atlas], volume: 5 GB, public: true}
  dn: {services: [datanode], count: 2, volume: 20 GB}
  nifi: {services: [nifi, vault], volume: 5 GB, public: true}
  hpc: {} # plain OpenSSH, in place of a cluster

ckan:
  title: Research data
  max_upload: 10 GB

hdfs:
  replication: 2

atlas:
  version: 2.1.0 # for the lab alone; take the line out for the default

nifi:
  version: 2.3.0 # likewise

project: consortium # the organization that every user belongs to

organizations:
  computing-centre: {title: Computing Centre}
  wildfires: {title: Wildfire Pilot}
  urban-air: {title: Urban Air Pilot}

users:
  marta: {email: marta@example.org, admin: true, organizations: {computing-centre: admin}}
  ana: {email: ana@example.org, organizations: {wildfires: editor}}
  bence: {email: bence@example.org, organizations: {urban-air: editor}}

collections: # HDFS folders and the policy that holds for each
  weather:
    path: /data/weather
    write: [wildfires]
    read: [consortium]
    quota: 10 GB
    snapshots: {every: 1 day, keep: 30}
  air-sensors:
    path: /data/air-sensors
    write: [urban-air]

hpc:
  cluster-1: {host: hpc.lab.test} # any other host needs its host_key
