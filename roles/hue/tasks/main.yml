---
- name: Hue
  tags: hue
  block:
    - name: Create Hue's database
      dms.platform.databases:
        service: hue
        roles: [hue]
        passwords:
          hue: "{{ lookup('dms.platform.secret', 'hue/database-password') | dms.platform.postgresql_credential }}"
        databases: {hue: hue}

    - name: Run Hue
      dms.platform.service:
        name: hue
        account: hue
        files: "{{ hue_files | combine(hue_live_files) }}"
        units:
          hue:
            description: Hue
            after: [postgresql.service]
            reads: "{{ hue_files | list + ['/etc/krb5.conf', hue_authority] }}"
            service:
              ExecStart: [/usr/share/hue/build/env/bin/python, -m, dms_hue]
              Environment: "{{ hue_environment }}"
              RootDirectory: "{{ dms_run.releases.hue }}/root"
              RootDirectoryStartOnly: true
              MountAPIVFS: true
              BindReadOnlyPaths: [/etc:/host/etc, /etc/hue, /usr/local/lib/dms, "{{ hue_authority }}", "{{ hue_added }}"]
              RuntimeDirectory: hue
