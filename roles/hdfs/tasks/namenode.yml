---
- name: The NameNode
  tags: hdfs
  vars:
    hdfs_daemon: namenode
    hdfs_class: namenode.NameNode
    hdfs_own_options: "{{ ['-Ddms.group.mapping=LdapGroupsMapping'] if dms.keycloak is defined else [] }}"
  block:
    - name: Look for the namespace
      dms.platform.hdfs_storage:
        path: "{{ hdfs_name_dir }}"
      register: hdfs_namespace

    - name: Make a namespace
      ansible.builtin.include_tasks:
        file: format.yml
        apply: {tags: hdfs}
      when: not hdfs_namespace.formatted

    - name: Run the NameNode
      dms.platform.service:
        name: namenode
        account: hdfs
        directories:
          /srv/dms/namenode: {}
        files: "{{ hdfs_directory_files if dms.keycloak is defined else {} }}"
        units:
          hdfs-namenode: "{{ hdfs_unit }}"
