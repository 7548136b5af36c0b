---
- name: Close what only Ranger kept closed
  dms.platform.ranger_plugin:
    state: absent
    namenodes: "{{ dms.hdfs.urls }}"
    principal: "{{ hdfs_principal }}"
    folders: "{{ lookup('dms.platform.view', 'open_folders') }}"

- name: Restart the NameNode without the plugin
  ansible.builtin.import_tasks: change_over.yml
  vars:
    hdfs_under_ranger: false
