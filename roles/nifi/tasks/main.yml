---
- name: NiFi
  tags: nifi
  block:
    - name: Run NiFi
      dms.platform.service:
        name: nifi
        account: nifi
        directories:
          /srv/dms/nifi: {}
          /var/cache/nifi: {}
        files: "{{ nifi_files | combine(nifi_hdfs_files if dms.hdfs is defined else {}) }}"
        units:
          nifi:
            description: NiFi
            outbound: true
            also_reads: ["{{ nifi_authority }}", /etc/krb5.conf]
            service:
              WorkingDirectory: "{{ nifi_data }}"
              ExecStartPre:
                - [+/usr/sbin/nft, --file, /etc/nifi/loopback.nft]
                - [/bin/sh, /etc/nifi/make-key.sh, "{{ nifi_authority }}"]
                - "{{ ['/bin/sh', '/etc/nifi/make-trust.sh', nifi_home ~ '/java'] + dms.site.authority_files }}"
              ExecStart: >-
                {{ [nifi_home ~ '/java/bin/java']
                + 'nifi' | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory)
                + dms.site.java_options + (nifi_site_trust if dms.site.authorities else []) + nifi_java_options + nifi_command }}
              ExecStopPost: [-+/usr/sbin/nft, delete table inet dms-nifi]
              Environment: "{{ nifi_environment }}"
              RuntimeDirectory: nifi
              RuntimeDirectoryMode: "0700"
              ReadWritePaths: ["{{ nifi_data }}", /var/cache/nifi]
              # Whoever edits a flow runs code here. This holds even if a file's mode there is wrong.
              InaccessiblePaths: [-/etc/transfers, -/etc/vault, "-{{ dms.data_root }}/transfers", "-{{ dms.data_root }}/vault"]
              ProtectProc: invisible
              SuccessExitStatus: 143 # how a JVM reports SIGTERM

    - name: Let the admins into NiFi
      dms.platform.nifi_access:
        people: "{{ lookup('dms.platform.view', 'accounts') }}"

    - name: Bring the flow of transfers and streams up to date
      dms.platform.nifi_flow:
        name: "{{ dms_host.units.nifi.probe.group }}"
        processors: "{{ nifi_steps | combine(lookup('template', 'timers.yml.j2') | from_yaml or {}, lookup('template', 'streams.yml.j2') | from_yaml or {}) }}"
        secrets:
          Authorization: "{{ lookup('dms.platform.secret', 'transfers/nifi-secret') }}"
        shared_services: "{{ nifi_hdfs_services if dms.hdfs is defined else {} }}"
