---
- name: List the hosts to watch
  dms.platform.service:
    name: monitoring
    files:
      /etc/monitoring/targets/hosts.json:
        content: "{{ (lookup('dms.platform.view', 'targets') | from_json).targets | to_nice_json }}\n"
