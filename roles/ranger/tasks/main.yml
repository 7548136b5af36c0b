---
- name: Ranger
  tags: ranger
  block:
    - name: Create Ranger's database
      dms.platform.databases:
        service: ranger
        roles: [ranger]
        passwords:
          ranger: "{{ lookup('dms.platform.secret', 'ranger/database-password') | dms.platform.postgresql_credential }}"
        databases: {ranger: ranger}
        schemas:
          ranger: "{{ ranger_home }}/db/postgres/optimized/current/ranger_core_db_postgres.sql"

    - name: Set the passwords of its built-in accounts
      dms.platform.ranger_passwords:
        hashes:
          admin: "{{ lookup('dms.platform.secret', 'ranger/admin-password') | dms.platform.spring_credential('admin') }}"
          rangerusersync: "{{ ranger_setup_password | dms.platform.spring_credential('rangerusersync') }}"
          rangertagsync: "{{ ranger_unused_password | dms.platform.spring_credential('rangertagsync') }}"
          keyadmin: "{{ ranger_unused_password | dms.platform.spring_credential('keyadmin') }}"

    - name: Run Ranger
      dms.platform.service:
        name: ranger
        account: ranger
        files:
          /etc/ranger/ranger-admin-site.xml:
            content: "{{ ranger_settings | combine(ranger_site) | dms.platform.hadoop_xml }}"
            secret: true
          /etc/ranger/core-site.xml:
            content: "{{ {} | dms.platform.hadoop_xml }}"
          /etc/ranger/logback.xml:
            content: "{{ lookup('file', 'logback.xml') }}\n"
          /etc/ranger/curl.conf:
            content: "user = {{ ranger_setup_user }}:{{ ranger_setup_password }}\n"
            secret: true
        units:
          ranger:
            description: Ranger
            after: [postgresql.service]
            also_reads: [/etc/hadoop/trust.p12, /var/lib/dms/ranger/demoted]
            service:
              WorkingDirectory: /tmp
              ExecStart: >-
                {{ [dms_run.releases.java ~ '/bin/java']
                + 'ranger' | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory)
                + ranger_java_options + ranger_command }}
              SuccessExitStatus: 143 # how a JVM reports SIGTERM

    - name: Bring people and policies up to date
      tags: collections
      dms.platform.ranger_policies:
        url: http://127.0.0.1:6080
        login: "{{ ranger_setup_user }}:{{ ranger_setup_password }}"
        plugin_login: "{{ ranger_plugin_user }}:{{ ranger_plugin_password }}"
        service: "{{ ranger_service }}"
        probe: "{{ dms_host.units.ranger.probe }}"
        label: "{{ dms.ranger.label }}"
        locked_out: "{{ dms.groups.locked_out }}"
        wanted: "{{ lookup('dms.platform.view', 'accounts', 'groups', 'access_groups', 'policies') }}"
