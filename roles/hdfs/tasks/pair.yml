---
- name: Look at the other NameNode
  dms.platform.hdfs_storage:
    path: "{{ hdfs_name_dir }}"
  delegate_to: "{{ hdfs_twins[0] }}"
  vars:
    hdfs_twins: "{{ groups.svc_namenode | difference([inventory_hostname]) }}"
  ignore_unreachable: true
  register: hdfs_twin
  when: hdfs_twins[0] not in groups.dms_absent | default([])

- name: Look at the journals
  dms.platform.hdfs_storage:
    path: "{{ hdfs_journal_dir }}"
  delegate_to: "{{ item }}"
  loop: "{{ groups.svc_journalnode | difference(groups.dms_absent | default([])) }}"
  ignore_unreachable: true
  register: hdfs_journals

# What cannot be asked may have data.
- name: Give both NameNodes one namespace
  vars:
    hdfs_twin_has_one: "{{ hdfs_twin.formatted | default(hdfs_twin is not skipped) }}"
    hdfs_is_new: "{{ hdfs_is_first and not (hdfs_namespace.formatted or hdfs_twin_has_one) }}"
  block:
    - name: Make a namespace
      ansible.builtin.include_tasks:
        file: format.yml
        apply: {tags: hdfs}
      when: hdfs_is_new

    - name: Put the namespace in the journals, or copy it from the other NameNode
      dms.platform.hdfs_pairing:
        path: "{{ hdfs_name_dir }}"
        exclude_file: "{{ hdfs_exclude_file }}"
        journalnodes: "{{ dms.hdfs.journalnodes }}"
        twin: "{{ dms.hdfs.urls | difference([hdfs_namenode_url]) | first }}"
        principal: "{{ hdfs_principal }}"
        is_new: "{{ hdfs_is_new }}"
        twin_has_one: "{{ hdfs_twin_has_one }}"
        journals_in_use: "{{ hdfs_journals.results | map(attribute='version', default='unknown') | select | length > 0 }}"
        timeout: "{{ hdfs_cluster_timeout }}"
