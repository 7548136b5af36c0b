---
ckan_processes: "{{ 2 if (dms_host.memory or dms_found.memory) < 6 * 2**30 else 4 }}"
ckan_threads: 16
ckan_log_level: WARNING
