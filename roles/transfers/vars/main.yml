---
transfers_settings: >-
  {{ transfers_own | combine(transfers_hdfs if dms.hdfs is defined else {}, transfers_ckan if dms.ckan is defined else {},
  transfers_atlas if dms.atlas is defined else {}) }}

transfers_own:
  store: "{{ dms.data_root }}/transfers/transfers.db"
  rules: /etc/transfers/rules.json
  run: /run/transfers
  at_once: "{{ transfers_at_once }}"
  subject_prefix: "{{ dms.subject_prefix }}"
  hosts: /etc/dms/hosts # the host role writes it, before any service starts on a new host
  proxy: "{{ dms.site.proxy and {'url': dms.site.proxy, 'direct': dms.site.direct} }}"
  sign_in: {issuer: "{{ dms.keycloak.issuer }}", client_id: "{{ dms.keycloak.public_client }}"}
  introspection:
    url: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect/token/introspect"
    client_id: transfers
    client_secret: "{{ lookup('dms.platform.secret', 'transfers/client-secret') }}"
    subject_prefix: "{{ dms.subject_prefix }}"
  nifi:
    url: http://127.0.0.1:8471/transfers
    calls_port: 8470
    secret: "{{ lookup('dms.platform.secret', 'transfers/nifi-secret') }}"
  vault:
    url: "{{ dms.vault.inner_url }}"
    password: "{{ lookup('dms.platform.secret', 'vault/transfers-password') }}"

transfers_hdfs:
  hdfs:
    url: http://127.0.0.1:14001
    secret: "{{ lookup('dms.platform.secret', 'transfers/cookie-secret') }}"
    namenode:
      namenodes: "{{ dms.hdfs.urls }}"
      principal: transfers/{{ dms_host.fqdn }}
      keytab: /etc/transfers-hdfs/httpfs.keytab

transfers_ckan:
  ckan:
    url: "{{ dms.ckan.inner_url }}"
    secret: "{{ lookup('dms.platform.secret', 'transfers/ckan-secret') }}"
    max_upload_mb: "{{ dms.ckan.max_upload_mb }}"
    links: "{{ dms.gateway.site ~ '/files/' if dms.gateway is defined else '' }}"

transfers_atlas:
  atlas:
    url: "{{ dms.atlas.inner_url }}"
    login: "dms-catalogue:{{ lookup('dms.platform.secret', 'atlas/catalogue-password') }}"
