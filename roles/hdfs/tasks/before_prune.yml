---
- name: Look for Ranger's plugin
  dms.platform.hdfs_storage:
    path: "{{ hdfs_name_dir }}"
  register: hdfs_namespace

- name: Keep Ranger while HDFS obeys it
  ansible.builtin.assert:
    that: not hdfs_leaves_ranger
    fail_msg: HDFS still obeys Ranger. Run dmsctl apply first.
    quiet: true

- name: Drain the DataNodes that leave
  ansible.builtin.import_tasks: drain.yml
  vars:
    hdfs_deleting: true
