---
- name: Collections
  tags: [hdfs, collections]
  block:
    - name: Run the keeper of the collections
      dms.platform.service:
        name: collections
        account: hdfs
        directories:
          /srv/dms/collections: {}
        files: >-
          {{ 'plugins/module_utils/collection_keeper.py' | dms.platform.host_program('collections')
          | combine({'/usr/local/sbin/dms-collections': {'template': 'dms-collections.sh.j2', 'mode': '0755'}}) }}
        units:
          hdfs-collections:
            description: Snapshots, checks and access rules of the collections
            after: [hdfs-namenode.service]
            service:
              ExecStart: [/usr/local/sbin/dms-collections, --keep]
              Nice: 10
              RuntimeDirectory: hdfs-collections
              RuntimeDirectoryMode: "0700"
              ReadWritePaths: ["{{ dms.data_root }}/collections"]

    - name: Bring the collections up to date
      dms.platform.hdfs_collections:
        namenodes: "{{ dms.hdfs.urls }}"
        principal: "{{ hdfs_principal }}"
        rules: "{{ lookup('dms.platform.view', 'collections') }}"
