---
- name: Restart the NameNode
  ansible.builtin.import_tasks: run_namenode.yml

- name: Let it stand for election
  ansible.builtin.import_tasks: run_failover.yml
  when: hdfs_fails_over

- name: Wait for the DataNodes to come back
  ansible.builtin.import_tasks: folders.yml
  when: hdfs_is_first and not ansible_check_mode
