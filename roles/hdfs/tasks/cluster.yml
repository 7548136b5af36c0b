---
- name: Converge the folders
  ansible.builtin.import_tasks: folders.yml

- name: End, unless something may have left the file
  tags: hdfs
  ansible.builtin.meta: end_role
  when: not (dms_run.leftovers or hdfs_leaves_ranger)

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
