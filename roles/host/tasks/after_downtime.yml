---
- name: Wait for SSH
  ansible.builtin.wait_for_connection:
    timeout: "{{ dms_ready_timeout | default(300) }}"

- name: Lock the host again
  dms.platform.claim:
    check_clock: false

- name: Wait until the services are as well as they were
  dms.platform.downtime:
    step: after
    units: "{{ dms_host.units }}"
    strains: "{{ host_before_downtime.strains | default({}) }}"
    namenodes: "{{ dms.hdfs.urls | default([]) }}"
    timeout: "{{ dms_ready_timeout | default(300) }}"
