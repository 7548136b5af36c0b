---
- name: Do what needs all else in place
  hosts: all:!dms_absent
  gather_facts: false
  tasks:
    - name: Finish HDFS
      ansible.builtin.include_role:
        name: dms.platform.hdfs
        tasks_from: last
      when: "'namenode' in dms_host.parts and ansible_play_hosts | length == ansible_play_hosts_all | length"
      tags: hdfs
