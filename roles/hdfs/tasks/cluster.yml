---
- name: Wait for every DataNode, and make HDFS's folders
  tags: hdfs
  dms.platform.hdfs_cluster:
    url: "{{ hdfs_namenode_url }}"
    principal: "{{ hdfs_principal }}"
    datanodes: "{{ dms.hdfs.datanodes }}"
    exclude_file: "{{ hdfs_exclude_file }}"
    folders: "{{ hdfs_folders }}"
    people: "{{ lookup('dms.platform.view', 'home_quotas') }}"
    locked_out: "{{ dms.groups.locked_out if dms.keycloak is defined else omit }}"
    timeout: "{{ hdfs_cluster_timeout }}"

- name: Leave alone the collections that have left the file
  tags: [hdfs, collections]
  ansible.builtin.file:
    path: "{{ dms.data_root }}/collections/rules.json"
    state: absent
  when: "'collections' in dms_run.leftovers[inventory_hostname].parts | default([])"
