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

- name: Copy blocks off the DataNodes that leave
  dms.platform.hdfs_drain:
    url: "{{ hdfs_namenode_url }}"
    principal: "{{ hdfs_principal }}"
    exclude_file: "{{ hdfs_exclude_file }}"
    addresses: "{{ dms_run.leftovers.values() | selectattr('parts', 'contains', 'datanode') | map(attribute='address') }}"
    timeout: "{{ hdfs_drain_timeout }}"
