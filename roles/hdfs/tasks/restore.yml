---
- name: Wait for every DataNode's blocks
  dms.platform.hdfs_recovery: &recovery
    namenodes: "{{ dms.hdfs.urls }}"
    principal: "{{ hdfs_principal }}"
    datanodes: "{{ dms.hdfs.datanodes }}"
    timeout: "{{ hdfs_cluster_timeout }}"
  register: hdfs_before

- name: Restore the homes and collections
  dms.platform.restore:
    step: files

- name: List the files that still lack blocks
  dms.platform.hdfs_recovery: *recovery
  when: hdfs_before.broken | default([]) | length > 0

- name: Shut out those who have left
  ansible.builtin.import_tasks: folders.yml
