---
- name: CKAN
  tags: ckan
  block:
    - name: Configure CKAN
      dms.platform.service:
        name: ckan
        account: ckan
        groups: [redis, www-data]
        directories:
          /srv/dms/ckan: {group: www-data, mode: "0710"}
          /srv/dms/ckan/storage: {group: www-data, mode: "2750"} # nginx sends the files
          /srv/dms/ckan/webassets: {}
          /srv/dms/ckan/tmp: {}
        files: "{{ ckan_files | combine(dms.ckan.schema_files, ckan_launchers) }}"
      vars:
        ckan_launchers:
          /etc/ckan/uwsgi.ini:
            content: "[uwsgi]\n{{ ckan_uwsgi | dms.platform.key_values }}"
          /usr/local/bin/ckan:
            template: ckan.sh.j2
            mode: "0755"

    - name: Create CKAN's databases
      dms.platform.databases:
        service: ckan
        roles: [ckan, datastore_read]
        databases: {ckan: ckan, datastore: ckan}
        # These read a table that is named in a string, where CKAN's check of who may read it does not look.
        withheld: {datastore: ^(ts_rewrite|ts_stat|.*_to_xml.*)$}

    - name: Set up CKAN's tables, accounts and search index
      dms.platform.ckan_site:
        python: "{{ ckan_home }}/bin/python"
        environment: "{{ ckan_environment }}"
        people: "{{ lookup('dms.platform.view', 'accounts', 'organizations', 'storage_quotas') }}"
        subject_prefix: "{{ dms.subject_prefix }}"
        sysadmins:
          admin:
            email: "{{ dms.ckan.admin_email }}"
            password: "{{ lookup('dms.platform.secret', 'ckan/admin-password') }}"
            token: "{{ lookup('dms.platform.secret', 'ckan/api-token') }}"
          xloader:
            token: "{{ lookup('dms.platform.secret', 'ckan/xloader-token') }}"

    - name: Run CKAN
      vars:
        ckan_reads: "{{ ['/etc/ckan/ckan.ini', '/etc/ckan/secrets.ini'] + dms.ckan.schema_files | list }}"
        ckan_backends: [postgresql.service, redis-server.service, solr.service]
        ckan_web:
          ExecStart: ["{{ ckan_home }}/bin/uwsgi", --ini, /etc/ckan/uwsgi.ini]
          RuntimeDirectory: ckan
          KillMode: mixed
        ckan_worker:
          ExecStart: ["{{ ckan_home }}/bin/python", "{{ ckan_home }}/bin/ckan", jobs, worker]
      dms.platform.service:
        name: ckan
        account: ckan
        units:
          ckan-web:
            description: CKAN
            outbound: true
            after: "{{ ckan_backends }}"
            reads: "{{ ckan_reads }}"
            also_reads: [/etc/ckan/uwsgi.ini]
            service: "{{ ckan_daemon | combine(ckan_web) }}"
          ckan-worker:
            description: CKAN's background jobs
            outbound: true
            after: "{{ ckan_backends }}"
            reads: "{{ ckan_reads }}"
            service: "{{ ckan_daemon | combine(ckan_worker) }}"
