# yaml-language-server: $schema=platform.schema.json
# One file describes the whole platform. Check it with `dmsctl validate`, and build it with `dmsctl apply`.
# Sizes are binary: 10 GB is 10 GiB.

provider: lab # lab boots the hosts on this machine; openstack makes servers; static takes hosts that exist
domain: NAME.test # hosts are named HOST.DOMAIN, and the Kerberos realm is the domain in capitals

hosts:
  ckan: {services: [ckan], volume: 40 GB, public: true}
  nn-1: {services: [namenode, kerberos], volume: 5 GB}
  nn-2: {services: [secondary-namenode], volume: 5 GB}
  dn: {services: [datanode], count: 2, volume: 20 GB} # dn-1 and dn-2
  # login: {services: [keycloak, hdfs-gateway], volume: 5 GB, public: true} # for the users below
  # nifi: {services: [nifi, vault], volume: 5 GB, public: true} # for transfers
  # A static host has an address, and the disk for its data:
  # ckan: {services: [ckan], address: 192.0.2.10, device: /dev/disk/by-id/virtio-data, public: true}

# openstack:
#   cloud: research # an entry of clouds.yaml; leave out to use the OS_* variables
#   image: Debian 12
#   flavor: m1.xlarge
#   external_network: public
#   ssh_from: [192.0.2.0/24]

# static:
#   user: debian # needs sudo without a password
#   ssh_from: [192.0.2.0/24] # who may reach SSH, the KDC and Hadoop's own ports

ckan:
  title: Research data
  max_upload: 10 GB
  # hostname: data.example.org
  # schemas: [dataset.yaml] # ckanext-scheming schemas, from this folder
  # extensions: [./ckanext-theme] # or a Python requirement
  # plugins: [theme]
  # settings: # any ckan.ini key
  #   ckan.locale_default: en
  #   smtp.password: {secret: smtp/password} # set it with `dmsctl secret set`

hdfs:
  replication: 2
  # settings: # any Hadoop key
  #   dfs.blocksize: 256m

# project: consortium # the organization that every user belongs to
# organizations:
#   wildfires: {title: Wildfire Pilot}
# users: # first passwords: `dmsctl secret get users/ana/password`
#   ana: {email: ana@example.org, organizations: {wildfires: editor}}
# institution: # its people sign in with their own accounts; see docs/institution.md
#   {issuer: https://login.example.org, client_id: dms, entitled: [dms-users]}
# site: # see docs/site.md
#   proxy: http://proxy.example.org:3128
# collections: # shared folders in HDFS
#   weather: {write: [wildfires], read: [consortium], quota: 1 TB, snapshots: {every: 1 day, keep: 30}}
# hpc: # clusters that dms-transfer can reach
#   cluster-1: {host: login.hpc.example.org, host_key: ssh-ed25519 AAAA...}
# backup: # see docs/backup.md
#   repository: s3:https://objects.example.org/dms-backup # or a folder on this machine
