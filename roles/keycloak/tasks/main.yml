---
- name: Keycloak
  tags: keycloak
  block:
    - name: Create Keycloak's database
      dms.platform.databases:
        service: keycloak
        roles: [keycloak]
        passwords:
          keycloak: "{{ lookup('dms.platform.secret', 'keycloak/database-password') | dms.platform.postgresql_credential }}"
        databases: {keycloak: keycloak}

    - name: Run Keycloak
      dms.platform.service:
        name: keycloak
        account: keycloak
        directories:
          /srv/dms/keycloak: {}
        files:
          /etc/keycloak/keycloak.conf:
            content: "{{ keycloak_settings | dms.platform.java_properties('=') }}"
            secret: true
        units:
          keycloak:
            description: Keycloak
            outbound: true
            after: [postgresql.service, openldap.service]
            also_reads: [/usr/local/share/ca-certificates/dms.crt]
            service:
              ExecStart: ["{{ keycloak_home }}/bin/kc.sh", --config-file=/etc/keycloak/keycloak.conf, start, --optimized]
              Environment: "{{ keycloak_environment }}"
              ReadWritePaths: ["{{ dms.data_root }}/keycloak"]
              SuccessExitStatus: 143 # how a JVM reports SIGTERM

    - name: Bring the realm up to date
      dms.platform.realm:
        url: http://127.0.0.1:8180
        setup_secret: "{{ lookup('dms.platform.secret', 'keycloak/setup-secret') }}"
        admin_password: "{{ lookup('dms.platform.secret', 'keycloak/admin-password') }}"
        master: "{{ keycloak_brute_force }}"
        realm: "{{ keycloak_realm | combine(keycloak_brute_force, keycloak_mail if dms.site.smtp else {}, keycloak_realm_settings) }}"
        profile: "{{ keycloak_profile }}"
        federation: "{{ keycloak_federation }}"
        bind_password: "{{ lookup('dms.platform.secret', 'openldap/keycloak-password') }}"
        mappers: "{{ keycloak_mappers }}"
        clients: >-
          {{ [keycloak_closed_client] | product([keycloak_public_client] + ([keycloak_ckan_client] if dms.ckan is defined else [])
          + ([keycloak_gateway_client] if dms.gateway is defined else [])
          + ([keycloak_nifi_client, keycloak_transfers_client] if dms.nifi is defined else [])
          + ([keycloak_monitoring_client] if dms.monitoring is defined else [])
          + ([keycloak_hue_client] if dms.hue is defined else [])) | map('combine') }}
        client_secrets:
          ckan: "{{ lookup('dms.platform.secret', 'keycloak/ckan-secret') }}"
          hdfs-gateway: "{{ lookup('dms.platform.secret', 'keycloak/gateway-secret') }}"
          hue: "{{ lookup('dms.platform.secret', 'hue/client-secret') if 'hue/client-secret' in dms_run.mark.secrets else omit }}"
          monitoring: "{{ lookup('dms.platform.secret', 'monitoring/client-secret') if 'monitoring/client-secret' in dms_run.mark.secrets else omit }}"
          nifi: "{{ lookup('dms.platform.secret', 'nifi/client-secret') if 'nifi/client-secret' in dms_run.mark.secrets else omit }}"
          transfers: "{{ lookup('dms.platform.secret', 'transfers/client-secret') if 'transfers/client-secret' in dms_run.mark.secrets else omit }}"
        people: "{{ lookup('dms.platform.view', 'organizations') }}"
        admins: "{{ dms.groups.admins }}"
        provider: "{{ dms.institution | combine(keycloak_provider) if dms.institution is defined else omit }}"
        provider_secret: "{{ lookup('dms.platform.secret', 'institution/client-secret') if dms.institution.protocol | default('') == 'oidc' else omit }}"
        in_a_restore: "{{ dms_restoring is defined }}"
        smtp_password: "{{ lookup('dms.platform.secret', 'site/smtp-password') if dms.site.smtp and dms.site.smtp.user else omit }}"
