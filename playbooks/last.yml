---
- name: Do what needs all else in place
  hosts: all:!dms_absent
  gather_facts: false
  tags: hdfs
  tasks:
    - name: Stop after a failure on any host
      ansible.builtin.meta: end_play
      when: ansible_play_hosts | length != ansible_play_hosts_all | length

    - name: Leave out all but the NameNodes that may have a DataNode or Ranger to let go
      ansible.builtin.meta: end_host
      when: "'namenode' not in dms_host.parts or not (dms_run.leftovers or hdfs_namespace.excludes or hdfs_namespace.under_ranger)"

    - name: Finish HDFS
      ansible.builtin.include_role:
        name: dms.platform.hdfs
        tasks_from: last
