---
- name: Bring the collections' ACLs up to date first
  ansible.builtin.import_tasks: collections.yml
  when: "'collections' in dms_host.parts"

- name: Take this NameNode out
  ansible.builtin.import_tasks: leave_ranger.yml
