---
- name: Restart the NameNode
  ansible.builtin.import_tasks: run_namenode.yml

- name: Wait for the DataNodes to come back
  ansible.builtin.import_tasks: folders.yml
  when: not ansible_check_mode
