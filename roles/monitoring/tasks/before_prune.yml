---
# What is about to go must not raise an alert, also when no apply has come before the prune.
- name: Stop checking the services that leave
  dms.platform.service:
    name: monitoring-agent
    files: "{{ monitoring_health_settings }}"
  when: "'monitoring-agent' in monitoring_staying_parts"

- name: Stop watching the hosts that leave
  ansible.builtin.import_tasks: targets.yml
  when: "'monitoring' in monitoring_staying_parts"
