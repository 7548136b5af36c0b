---
# The NameNode changes over only now, when Ranger has the policies.
- name: Put HDFS under Ranger
  tags: [hdfs, ranger]
  when: not hdfs_namespace.under_ranger
  block:
    - name: Configure the plugin
      ansible.builtin.import_tasks: plugin_files.yml

    - name: Give the plugin its first policies
      dms.platform.ranger_plugin:
        state: present
        url: "{{ dms.ranger.inner_url }}"

    - name: Restart the NameNode with the plugin
      ansible.builtin.import_role:
        name: dms.platform.hdfs
        tasks_from: change_over
      vars:
        hdfs_under_ranger: true

- name: Wait until the policies are in force
  tags: [hdfs, ranger, collections]
  dms.platform.ranger_plugin:
    state: current
    url: "{{ dms.ranger.inner_url }}"
  when: hdfs_namespace.under_ranger and not ansible_check_mode
