---
- name: The NameNode
  tags: hdfs
  vars:
    hdfs_daemon: namenode
    hdfs_class: namenode.NameNode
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
        units:
          hdfs-namenode: "{{ hdfs_unit }}"
