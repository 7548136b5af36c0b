---
- name: Note how well the services are
  dms.platform.downtime:
    step: before
    units: "{{ dms_host.units }}"
    resumed: "{{ host_downtime_resumed | default(false) }}"
    namenodes: "{{ dms.hdfs.urls | default([]) }}"
    timeout: "{{ dms_ready_timeout | default(300) }}"
  register: host_before_downtime
