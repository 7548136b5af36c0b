---
- name: Vault
  tags: vault
  block:
    - name: Run Vault
      dms.platform.service:
        name: vault
        account: vault
        directories:
          /srv/dms/vault: {owner: root, mode: "0750"} # its keys are root's alone
          /srv/dms/vault/store: {}
        files: "{{ vault_files | combine('plugins/module_utils/vault_operator.py' | dms.platform.host_program('vault')) }}"
        units:
          vault:
            description: Vault
            reads: [/etc/vault/vault.json, /etc/vault/loopback.nft]
            service:
              WorkingDirectory: "{{ vault_operator_home }}"
              ExecStartPre:
                - [+/usr/sbin/nft, --file, /etc/vault/loopback.nft]
                - "{{ vault_operator_as_root + ['prepare'] }}"
              ExecStart: ["{{ vault_program }}", server, -config=/etc/vault/vault.json]
              ExecStartPost: "{{ vault_operator_as_root + ['unseal'] }}"
              ExecStopPost: [-+/usr/sbin/nft, delete table inet dms-vault]
              Environment: "{{ vault_environment }}"
              TimeoutStartSec: 300
              ReadWritePaths: ["{{ vault_store }}"]
              CapabilityBoundingSet: CAP_NET_BIND_SERVICE
              AmbientCapabilities: CAP_NET_BIND_SERVICE
              # What it has decrypted must not reach a disk.
              LimitCORE: 0
              MemorySwapMax: 0

    - name: Bring Vault's logins and policies up to date
      dms.platform.vault_objects:
        mounts: "{{ vault_mounts }}"
        people: keycloak
        policies: "{{ vault_policies }}"
        settings: "{{ vault_objects }}"
        users:
          transfers: "{{ vault_token | combine(vault_transfers_login) }}"
        passwords:
          transfers: "{{ lookup('dms.platform.secret', 'vault/transfers-password') }}"
