---
- name: Look for the namespace
  tags: [hdfs, ranger, collections]
  dms.platform.hdfs_storage:
    path: "{{ hdfs_name_dir }}"
  register: hdfs_namespace

- name: The NameNode
  tags: hdfs
  block:
    - name: Make a namespace, or share one with the other NameNode
      ansible.builtin.include_tasks:
        file: "{{ 'pair.yml' if hdfs_fails_over else 'format.yml' }}"
        apply: {tags: hdfs}
      when: not (hdfs_namespace.fails_over if hdfs_fails_over else hdfs_namespace.formatted)

    - name: Keep Ranger's plugin up to date
      ansible.builtin.import_role:
        name: dms.platform.ranger
        tasks_from: plugin_files
      when: hdfs_namespace.under_ranger and not hdfs_leaves_ranger

    - name: Run the NameNode
      ansible.builtin.import_tasks: run_namenode.yml
      vars:
        hdfs_under_ranger: "{{ hdfs_namespace.under_ranger }}"
      when: not hdfs_leaves_ranger

    - name: End, unless HDFS is under Ranger
      ansible.builtin.meta: end_role
      when: not hdfs_namespace.under_ranger

    - name: Keep the NameNode as it is until it leaves Ranger
      ansible.builtin.systemd_service:
        name: hdfs-namenode
        state: started
      when: hdfs_leaves_ranger

- name: Refuse paths that cannot be collections, before Ranger opens the way to them
  tags: [hdfs, ranger, collections]
  dms.platform.hdfs_collections:
    namenodes: "{{ dms.hdfs.urls }}"
    principal: "{{ hdfs_principal }}"
    rules: "{{ lookup('dms.platform.view', 'collections') }}"
    look_only: true
  # There may be no active NameNode until this one's controller runs.
  when: hdfs_namespace.under_ranger and not hdfs_leaves_ranger and hdfs_is_first and hdfs_fails_over == hdfs_namespace.fails_over
