---
- name: PostgreSQL
  tags: [ckan, postgresql]
  block:
    - name: Configure PostgreSQL
      dms.platform.service:
        name: postgresql
        account: postgres
        directories:
          /srv/dms/postgresql: {}
        files:
          /etc/postgresql/dms/postgresql.conf:
            content: >-
              {{ postgresql_base_settings | combine(postgresql_settings, postgresql_fixed_settings)
              | dms.platform.postgresql_conf }}
          /etc/postgresql/dms/pg_hba.conf:
            template: pg_hba.conf.j2
          /etc/postgresql/dms/pg_ident.conf:
            content: "ckan ckan datastore_read\n"

    - name: Create the database cluster
      ansible.builtin.script:
        cmd: create-cluster.sh {{ postgresql_data }} {{ postgresql_bin }}/initdb
        creates: "{{ postgresql_data }}"
      when: not dms_found.volume_is_away

    - name: Run PostgreSQL
      dms.platform.service:
        name: postgresql
        account: postgres
        units:
          postgresql:
            description: PostgreSQL
            reads:
              - /etc/postgresql/dms/postgresql.conf
              - /etc/postgresql/dms/pg_hba.conf
              - /etc/postgresql/dms/pg_ident.conf
            service:
              ExecStart: ["{{ postgresql_bin }}/postgres", --config-file=/etc/postgresql/dms/postgresql.conf]
              KillMode: mixed
              KillSignal: SIGINT # SIGTERM would wait for every client to leave
              TimeoutStopSec: 600
              RuntimeDirectory: postgresql
              ReadWritePaths: ["{{ dms.data_root }}/postgresql"]
