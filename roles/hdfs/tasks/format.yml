---
- name: Look for blocks, checkpoints and journals on the other hosts
  dms.platform.hdfs_storage:
    path: "{{ item.1 }}"
  delegate_to: "{{ item.0 }}"
  loop: >-
    {{ (groups.svc_datanode | product([hdfs_block_dir]) | list
    + groups.svc_secondary_namenode | default([]) | product([hdfs_checkpoint_dir]) | list
    + groups.svc_journalnode | default([]) | product([hdfs_journal_dir]) | list)
    | rejectattr(0, 'in', groups.dms_absent | default([])) }}
  register: hdfs_elsewhere

- name: Refuse to format over data
  vars:
    hdfs_holders: >-
      {{ hdfs_elsewhere.results | selectattr('holds_data') | map(attribute='item.0') | list
      + ([inventory_hostname] if hdfs_namespace.holds_data else []) }}
  ansible.builtin.fail:
    msg: |-
      {{ hdfs_name_dir }} has no namespace, but there is HDFS data on {{ hdfs_holders | unique | join(', ') }}. Formatting would lose it.
        Attach the NameNode's volume, or restore the namespace from a checkpoint or a backup: dmsctl rebuild {{ inventory_hostname }}
  when: hdfs_holders | length > 0

- name: Make room for the namespace
  dms.platform.service:
    name: namenode
    account: hdfs
    directories:
      /srv/dms/namenode: {}
  when: not ansible_check_mode # running the NameNode lists the folder

- name: Set aside what an interrupted format left
  ansible.builtin.command:
    argv: [mv, --backup=numbered, --no-target-directory, "{{ hdfs_name_dir }}", "{{ hdfs_name_dir }}.interrupted"]
    removes: "{{ hdfs_name_dir }}"

- name: Format the NameNode
  ansible.builtin.script:
    # The journals are formatted later, from this folder.
    cmd: >-
      format.sh {{ hdfs_name_dir }} {{ hdfs_exclude_file }} CID-{{ dms_run.mark.environment }}
      {{ '-Ddfs.namenode.shared.edits.dir=' if hdfs_fails_over else '' }}
    creates: "{{ hdfs_name_dir }}"
