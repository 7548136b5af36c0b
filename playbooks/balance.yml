---
# It takes no lock: it may run for days, and it outlasts restarts of single daemons.
- name: Even out the DataNodes' disks
  hosts: svc_namenode[0]
  gather_facts: false
  tasks:
    - name: Move blocks
      dms.platform.hdfs_balancer:
        namenodes: "{{ dms.hdfs.urls }}"
        principal: hdfs/{{ dms_host.fqdn }}@{{ dms.kerberos.realm }}
        threshold: "{{ dms_threshold | default(10) }}"
        attempt: "{{ now(utc=true).isoformat() }}"
