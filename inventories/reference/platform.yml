# yaml-language-server: $schema=../../cli/dmsctl/platform.schema.json
# A research project's platform on OpenStack, in the shape that the HiDALGO2 project runs.
provider: openstack
domain: dms.example.org

openstack:
  cloud: research # an entry of clouds.yaml; leave out to use the OS_* variables
  image: Debian 12
  flavor: m1.xlarge # 8 vCPU, 16 GB; a host may name its own
  external_network: public
  ssh_from: [192.0.2.0/24]

hosts:
  ckan: {services: [ckan], volume: 2 TB, public: true}
  admin: {services: [kerberos, keycloak, ranger, atlas, hue, monitoring], volume: 500 GB, public: true}
  nn-1: {services: [namenode, hdfs-gateway], volume: 500 GB, public: true}
  nn-2: {services: [secondary-namenode], volume: 500 GB}
  dn: {services: [datanode], count: 2, volume: 10 TB}
  nifi: {services: [nifi, vault], volume: 200 GB, public: true}

ckan:
  title: Research data
  max_upload: 10 GB
  settings: # any ckan.ini key
    ckan.locale_default: en

hdfs:
  replication: 2
  settings: # any Hadoop key
    dfs.blocksize: 256m

hue:
  image: gethue/hue:4.12.0 # Hue has no default; docs/hue.md says what has been run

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
    quota: 4 TB
    snapshots: {every: 1 day, keep: 30}
    backup: false # can be downloaded again
  air-sensors:
    path: /data/air-sensors
    write: [urban-air]

hpc:
  cluster-1:
    host: login.hpc.example.org
    host_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA # put the real one here

monitoring:
  mail: {server: smtp.example.org, sender: dms@example.org} # alerts go to the admins

backup:
  repository: s3:https://objects.example.org/dms-backup # set the secrets backup/access-key and backup/secret-key
  every: 1 day
  keep: 14
