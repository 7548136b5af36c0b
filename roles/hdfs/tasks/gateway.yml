---
- name: Run the gateway
  tags: [hdfs, gateway]
  vars:
    hdfs_httpfs: {part: hdfs-gateway, account: httpfs, folder: /etc/httpfs, client_folder: /etc/hadoop, secret: gateway/cookie-secret}
    hdfs_httpfs_own_site:
      httpfs.http.hostname: "{{ dms_host.fqdn }}" # the firewall leaves it to nginx
      httpfs.ssl.enabled: true
    hdfs_gateway_tokens:
      introspection:
        url: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect/token/introspect"
        client_id: hdfs-gateway
        client_secret: "{{ lookup('dms.platform.secret', 'keycloak/gateway-secret') }}"
        subject_prefix: "{{ dms.subject_prefix }}"
      browser:
        authorization_url: "{{ dms.keycloak.issuer }}/protocol/openid-connect/auth"
        token_url: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect/token"
        callback: "{{ dms.gateway.site }}/_dms/signed-in"
      cookie_secret: "{{ lookup('dms.platform.secret', 'gateway/cookie-secret') }}"
    hdfs_gateway_tokens_files: >-
      {{ 'extensions/gateway/tokens.py' | dms.platform.host_program('hdfs-gateway')
      | combine({'/etc/httpfs/tokens.json': {'content': hdfs_gateway_tokens | to_json, 'secret': true}}) }}
    hdfs_gateway_tls_files:
      /etc/httpfs/ssl-server.xml:
        content: "{{ hdfs_identity | combine({'ssl.server.keystore.location': '/etc/httpfs/host.p12'}) | dms.platform.hadoop_xml }}"
      /etc/httpfs/host.p12:
        base64: "{{ lookup('dms.platform.secret', 'hosts/' ~ inventory_hostname ~ '/keystore') }}"
        secret: true
  dms.platform.service:
    name: hdfs-gateway
    account: httpfs
    files: "{{ hdfs_httpfs_files | combine(hdfs_gateway_tls_files, hdfs_gateway_tokens_files) }}"
    units:
      hdfs-gateway-tokens:
        description: Keycloak's tokens, checked for the HDFS gateway
        reads: "{{ hdfs_gateway_tokens_files | list }}"
        service:
          WorkingDirectory: /usr/local/lib/dms/hdfs-gateway
          ExecStart: [/usr/bin/python3, -Bum, dms.extensions.gateway.tokens, /etc/httpfs/tokens.json, /run/hdfs-gateway/tokens.sock]
          RuntimeDirectory: hdfs-gateway
          UMask: "0" # it gives a caller no more than their token does
      hdfs-gateway:
        description: HDFS gateway
        also_reads: "{{ hdfs_httpfs_reads }}"
        service: "{{ hdfs_httpfs_service }}"
