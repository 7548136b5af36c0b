---
postgresql_versions: {debian 12: 15, debian 13: 17, ubuntu 22.04: 14, ubuntu 24.04: 16}
postgresql_bin: /usr/lib/postgresql/{{ postgresql_versions[dms_found.system] }}/bin
postgresql_data: "{{ dms.data_root }}/postgresql/data"
postgresql_on_loopback: "{{ dms_run.members[inventory_hostname].parts | intersect(['keycloak', 'ranger', 'hue']) | length > 0 }}"

postgresql_base_settings:
  shared_buffers: "{{ 'postgresql' | dms.platform.memory_mb(dms_host.parts, dms_host.memory or dms_found.memory) }}MB"
  max_connections: 200
  default_text_search_config: pg_catalog.english
  timezone: UTC
  log_min_error_statement: panic # a failed statement may hold a token or private rows
postgresql_fixed_settings:
  data_directory: "{{ postgresql_data }}"
  hba_file: /etc/postgresql/dms/pg_hba.conf
  ident_file: /etc/postgresql/dms/pg_ident.conf
  listen_addresses: "{{ '127.0.0.1' if postgresql_on_loopback else '' }}"
  unix_socket_directories: /run/postgresql
