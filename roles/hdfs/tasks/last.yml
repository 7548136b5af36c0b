---
- name: Take the second NameNode out from under Ranger, now that the first has set the ACLs
  tags: hdfs
  ansible.builtin.include_tasks:
    file: leave_ranger.yml
    apply: {tags: hdfs}
  when: not hdfs_is_first and hdfs_leaves_ranger

- name: Drain and readmit DataNodes
  ansible.builtin.import_tasks: drain.yml
