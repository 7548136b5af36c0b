---
- name: Run the NameNode
  vars:
    hdfs_daemon: namenode
    hdfs_any_acl: -Ddfs.webhdfs.acl.provider.permission.pattern=.* # a restore must set what RPC has let users set
    # For each answer to the catalogue, the NameNode reads its log's segment from the start.
    hdfs_own_arguments: "{{ [hdfs_any_acl] + (['-Ddfs.namenode.inotify.max.events.per.rpc=12000'] if dms.atlas is defined else []) }}"
    hdfs_class: server.namenode.NameNode
    hdfs_own_options: "{{ ['-Ddms.group.mapping=LdapGroupsMapping'] if dms.keycloak is defined else [] }}"
    hdfs_plugin: "{{ hdfs_ranger_plugin if hdfs_under_ranger else hdfs_no_plugin }}"
  dms.platform.service:
    name: namenode
    account: hdfs
    directories:
      /srv/dms/namenode: {}
    files: "{{ (hdfs_directory_files if dms.keycloak is defined else {}) | combine(hdfs_rack_files if dms.hdfs.racks else {}) }}"
    units:
      hdfs-namenode: "{{ hdfs_unit }}"
