---
# A NameNode has the DataNodes delete each block that it has no name for. A second link keeps the data.
- name: Keep the blocks that are newer than the namespace
  ansible.builtin.shell:
    cmd: >-
      mkdir -p {{ hdfs_kept_dir }} && find {{ hdfs_block_dir }} -name 'blk_*' -not -name '*.meta'
      -newermt @{{ dms_namespace.time | int - 3600 }} -exec ln --force --target-directory {{ hdfs_kept_dir }} {} +
    removes: "{{ hdfs_block_dir }}"
  vars:
    hdfs_kept_dir: "{{ dms.data_root }}/datanode/kept-{{ dms_namespace.time | int }}"
  when: "'datanode' in dms_host.parts"

- name: The NameNode's folder
  when: hdfs_is_first
  block:
    - name: Set aside what is left of it
      ansible.builtin.command:
        argv: [mv, --backup=numbered, --no-target-directory, "{{ dms.data_root }}/namenode", "{{ dms.data_root }}/namenode.lost"]
        removes: "{{ dms.data_root }}/namenode"

    - name: Take the checkpoint
      dms.platform.checkpoint:
        host: "{{ dms_namespace.host }}"
      when: dms_namespace.host is not none
