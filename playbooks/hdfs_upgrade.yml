---
# What a change of Hadoop needs before and after site.yml. dms_upgrade_step is look, prepare or finalize.
- name: Begin or end a rolling upgrade
  hosts: svc_namenode[0]
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Lock the host
      dms.platform.claim:

    - name: Tell the active NameNode
      dms.platform.hdfs_upgrade:
        step: "{{ dms_upgrade_step | default('look') }}"
        namenodes: "{{ dms.hdfs.urls }}"
        principal: hdfs/{{ dms_host.fqdn }}
        timeout: "{{ hdfs_cluster_timeout | default(600) }}"

    - name: Unlock the host
      dms.platform.claim:
        state: released
