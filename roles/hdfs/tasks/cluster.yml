---
- name: Converge the folders
  ansible.builtin.import_tasks: folders.yml

- name: Leave alone the collections that have left the file
  tags: [hdfs, collections]
  ansible.builtin.file:
    path: "{{ dms.data_root }}/collections/rules.json"
    state: absent
  when: "'collections' in dms_run.leftovers[inventory_hostname].parts | default([])"

- name: Take HDFS out from under Ranger
  tags: hdfs
  ansible.builtin.include_tasks:
    file: first_to_leave_ranger.yml
    apply: {tags: hdfs}
  when: hdfs_leaves_ranger
