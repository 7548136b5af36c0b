---
monitoring_seed: "{{ lookup('dms.platform.secret', 'monitoring/watcher-seed') }}"
monitoring_authority: /usr/local/share/ca-certificates/dms.crt
monitoring_web_settings: /etc/monitoring-agent/web.json
monitoring_staying_parts: "{{ dms_found.mark.members[inventory_hostname].parts | default([]) | intersect(dms_host.parts) }}"

monitoring_web:
  tls_server_config:
    cert_file: /etc/monitoring-agent/host.crt
    key_file: /etc/monitoring-agent/host.key
    client_auth_type: RequireAndVerifyClientCert
    client_ca_file: /etc/monitoring-agent/watcher.crt
monitoring_exporter_files:
  # The host's own copy is renewed minutes earlier, and would not fit this key until then.
  /etc/monitoring-agent/host.crt:
    content: "{{ lookup('dms.platform.secret', 'hosts/' ~ inventory_hostname ~ '/certificate') }}"
  /etc/monitoring-agent/host.key:
    content: "{{ lookup('dms.platform.secret', 'hosts/' ~ inventory_hostname ~ '/key') }}"
    secret: true
  /etc/monitoring-agent/watcher.crt:
    content: "{{ monitoring_seed | dms.platform.watcher_certificate }}"
  /etc/monitoring-agent/web.json:
    content: "{{ monitoring_web | to_nice_json }}\n"
monitoring_exporter_command:
  - /usr/bin/prometheus-node-exporter
  - --web.listen-address=0.0.0.0:{{ dms.monitoring.exporter_port }}
  - --web.config{{ '' if dms_found.system == 'ubuntu 22.04' else '.file' }}={{ monitoring_web_settings }}
  - --web.disable-exporter-metrics
  - --collector.disable-defaults
  - --collector.cpu
  - --collector.diskstats
  - --collector.filesystem
  - --collector.filesystem.mount-points-exclude=^/(dev|proc|run|sys|tmp|var/tmp)($|/)
  - --collector.filesystem.fs-types-exclude=^(autofs|fuse.*|iso9660|nfs4?|squashfs|tmpfs)$
  - --collector.loadavg
  - --collector.meminfo
  - --collector.netdev
  - --collector.stat
  - --collector.textfile
  - --collector.textfile.directory=/run/dms-health
  - --collector.time

monitoring_health_program: "{{ 'plugins/module_utils/health_watch.py' | dms.platform.host_program('health') }}"
monitoring_health_settings:
  /etc/monitoring-agent/health.json:
    content: "{{ dms_host.health | combine({'units': dms_host.units}) | to_nice_json }}\n"

monitoring_client: &client
  ca_file: "{{ monitoring_authority }}"
  cert_file: /etc/monitoring-agent/watcher.crt
  key_file: /etc/monitoring/watcher.key
monitoring_local_client:
  <<: *client
  server_name: "{{ dms_host.fqdn }}"

monitoring_prometheus:
  global:
    scrape_interval: 15s
    evaluation_interval: 15s
    external_labels: {platform: "{{ dms.domain }}"}
  rule_files: [/etc/monitoring/rules.yml]
  alerting:
    alertmanagers:
      - scheme: https
        tls_config: "{{ monitoring_local_client }}"
        static_configs: [{targets: ["127.0.0.1:9093"]}]
  scrape_configs:
    - job_name: hosts
      scheme: https
      tls_config: "{{ monitoring_client }}"
      follow_redirects: false
      sample_limit: 20000 # one host must not fill the volume
      file_sd_configs: [{files: [/etc/monitoring/targets/hosts.json]}]
    - job_name: monitoring
      scheme: https
      tls_config: "{{ monitoring_local_client }}"
      static_configs: [{targets: ["127.0.0.1:9090", "127.0.0.1:9093"], labels: {host: "{{ inventory_hostname }}"}}]

monitoring_curl:
  cert: "{{ monitoring_client.cert_file }}"
  key: "{{ monitoring_client.key_file }}"
  connect-to: '"::127.0.0.1:"' # unquoted, curl takes the first colons for the separator
monitoring_amtool:
  alertmanager.url: https://127.0.0.1:9093
  http.config.file: /etc/monitoring/amtool-client.json

monitoring_prometheus_files:
  /etc/monitoring/watcher.key:
    content: "{{ monitoring_seed | dms.platform.watcher_key }}"
    secret: true
  /etc/monitoring/prometheus.json:
    content: "{{ monitoring_prometheus | to_nice_json }}\n"
  /etc/monitoring/rules.yml:
    content: "{{ lookup('file', 'rules.yml') }}\n"
  /etc/monitoring/dashboard/index.html:
    content: "{{ lookup('file', 'dashboard.html') }}\n"
  /etc/monitoring/curl.conf:
    content: "{{ monitoring_curl | dms.platform.key_values }}"
  /etc/monitoring/amtool-client.json:
    content: "{{ {'tls_config': monitoring_local_client} | to_nice_json }}\n"
  /etc/prometheus/amtool.yml:
    content: "{{ monitoring_amtool | to_nice_json }}\n"

# nginx asks it about each request, and sends the data itself.
monitoring_sign_in:
  http_address: unix:///run/monitoring-sign-in/http.sock
  upstreams: ["static://202"]
  provider: oidc
  provider_ca_files: ["{{ monitoring_authority }}"]
  client_id: monitoring
  client_secret: "{{ lookup('dms.platform.secret', 'monitoring/client-secret') }}"
  redirect_url: "{{ dms.monitoring.url }}/oauth2/callback"
  # Not by discovery, which insists on reaching the issuer under its public name.
  skip_oidc_discovery: true
  oidc_issuer_url: "{{ dms.keycloak.issuer }}"
  login_url: "{{ dms.keycloak.issuer }}/protocol/openid-connect/auth"
  redeem_url: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect/token"
  oidc_jwks_url: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect/certs"
  backend_logout_url: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect/logout?id_token_hint={id_token}"
  code_challenge_method: S256
  insecure_oidc_skip_nonce: false
  scope: openid profile
  allowed_groups: ["{{ dms.groups.admins }}"]
  oidc_email_claim: preferred_username # an admin need not have an address
  email_domains: ["*"]
  insecure_oidc_allow_unverified_email: true
  cookie_name: __Host-monitoring
  cookie_secret: "{{ (lookup('dms.platform.secret', 'monitoring/cookie-secret') | hash('sha256'))[:32] }}"
  cookie_samesite: lax
  cookie_expire: 4h
  cookie_refresh: 30s # after that Keycloak is asked again, so the dashboard closes when the account does
  cookie_csrf_per_request: true
  cookie_csrf_per_request_limit: 4
  skip_provider_button: true
  footer: "-"
  request_logging: false # it would log the query, and with it a login's code
