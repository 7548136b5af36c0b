---
# Until its controller runs, a NameNode cannot become active. One that lacks the other's Ranger plugin must not.
- name: Let the NameNode stand for election
  ansible.builtin.import_tasks: run_failover.yml
  when: hdfs_namespace.under_ranger or dms.ranger is not defined or (hdfs_is_first and not hdfs_twin.under_ranger | default(false))
