---
- name: Atlas
  tags: atlas
  block:
    # A task of its own, since the gate needs no restart for it.
    - name: Tell the gate who may see what
      tags: collections
      dms.platform.service:
        name: atlas
        account: atlas
        files:
          /etc/atlas/people.json:
            content: "{{ lookup('dms.platform.view', 'accounts', 'collections') }}"
            secret: true

    - name: Run Atlas
      dms.platform.service:
        name: atlas
        account: atlas
        directories:
          /srv/dms/atlas: {}
          /srv/dms/atlas/graph: {}
        files: "{{ atlas_files | combine(atlas_gate_files) }}"
        units:
          atlas:
            description: Atlas
            after: [atlas-solr.service]
            reads: "{{ atlas_files | list }}"
            service:
              WorkingDirectory: /tmp
              ExecStartPre: [+/usr/sbin/nft, --file, /etc/atlas/loopback.nft]
              ExecStart: >-
                {{ [atlas_home ~ '/java/bin/java']
                + 'atlas' | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory)
                + atlas_java_options + atlas_command }}
              ExecStopPost: [-+/usr/sbin/nft, delete table inet dms-atlas]
              Environment: {LC_ALL: C.UTF-8}
              ReadWritePaths: ["{{ atlas_data }}"]
              SuccessExitStatus: 143 # how a JVM reports SIGTERM
          atlas-gate:
            description: The gate in front of Atlas
            reads: "{{ atlas_gate_files | list }}"
            service:
              WorkingDirectory: /usr/local/lib/dms/atlas
              ExecStart: [/usr/bin/python3, -Bum, dms.extensions.catalogue.gate, /etc/atlas/gate.json]
              RuntimeDirectory: atlas-gate
              UMask: "0" # it gives a caller no more than their login does
