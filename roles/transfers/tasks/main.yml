---
- name: Transfers
  tags: transfers
  block:
    # A task of its own, since no transfer has to be interrupted for it.
    - name: Tell the transfer service of people, clusters and sources
      dms.platform.service:
        name: transfers
        account: transfers
        files:
          /etc/transfers/rules.json:
            content: "{{ lookup('dms.platform.view', 'transfers') }}"
            secret: true

    - name: Run the transfer service
      dms.platform.service:
        name: transfers
        account: transfers # not NiFi's, so that whoever draws a flow cannot read what people have stored
        directories:
          /srv/dms/transfers: {}
        files: >-
          {{ 'extensions/transfers/service.py' | dms.platform.host_program('transfers')
          | combine({'/etc/transfers/service.json': {'content': transfers_settings | to_json, 'secret': true}}) }}
        units:
          transfers:
            description: Transfers
            also_reads: "{{ ['/usr/local/share/ca-certificates/dms.crt'] + dms.site.authority_files }}"
            service:
              Type: notify
              WorkingDirectory: /usr/local/lib/dms/transfers
              ExecStart: ["{{ dms_run.releases.transfers }}/bin/python", -Bum, dms.extensions.transfers.service, /etc/transfers/service.json]
              Environment:
                LC_ALL: C.UTF-8
                SSL_CERT_FILE: /etc/ssl/certs/ca-certificates.crt
                # Otherwise each chunk of data is taken from the kernel and given back.
                GLIBC_TUNABLES: glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=134217728
              RuntimeDirectory: transfers
              RuntimeDirectoryMode: "0711"
              ReadWritePaths: ["{{ dms.data_root }}/transfers"]
              IPAddressDeny: link-local
              LimitCORE: 0
              OOMPolicy: continue # one attempt must not take the others with it
