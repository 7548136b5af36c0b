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
  when: hdfs_leaves_ranger
  block:
    - name: Bring the collections' ACLs up to date first
      ansible.builtin.import_tasks: collections.yml
      when: "'collections' in dms_host.parts"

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
