---
- name: The JournalNode
  tags: hdfs
  block:
    - name: Look for the journal
      dms.platform.hdfs_storage:
        path: "{{ hdfs_journal_dir }}"
      register: hdfs_journal

    - name: Look for it on the other hosts
      dms.platform.hdfs_storage:
        path: "{{ hdfs_journal_dir }}"
      delegate_to: "{{ item }}"
      loop: "{{ groups.svc_journalnode | difference([inventory_hostname] + groups.dms_absent | default([])) }}"
      register: hdfs_other_journals
      when: hdfs_journal.version is none

    - name: Run the JournalNode
      vars:
        hdfs_daemon: journalnode
        hdfs_class: qjournal.server.JournalNode
        hdfs_versions: "{{ hdfs_other_journals.results | map(attribute='version', default='') | select }}"
        # Only a format of all of them would give one that has lost its folder a new one. With this, it catches up.
        hdfs_empty_journal:
          directories:
            /srv/dms/journalnode/edits: {}
            /srv/dms/journalnode/edits/dms: {}
            /srv/dms/journalnode/edits/dms/current: {}
            /srv/dms/journalnode/edits/dms/current/paxos: {}
          files:
            /srv/dms/journalnode/edits/dms/current/VERSION: {content: "{{ hdfs_versions[0] }}", owner: hdfs, group: hdfs}
      dms.platform.service:
        name: journalnode
        account: hdfs
        directories: "{{ {'/srv/dms/journalnode': {}} | combine(hdfs_empty_journal.directories if hdfs_versions else {}) }}"
        files: "{{ hdfs_empty_journal.files if hdfs_versions else {} }}"
        units:
          hdfs-journalnode: "{{ hdfs_unit }}"
