---
hue_authority: /usr/local/share/ca-certificates/dms.crt
hue_added: "{{ dms_run.releases.hue }}/added"
hue_principal: hue/{{ dms_host.fqdn }}
hue_endpoints: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect"

hue_environment:
  PYTHONPATH: /usr/local/lib/dms:{{ hue_added }}
  HUE_CONF_DIR: /run/hue/private
  DESKTOP_LOG_DIR: /run/hue/private
  DESKTOP_LOG_CONF_FILE: /etc/hue/log.conf
  # With this, Kerberos gets a new ticket whenever one is due. Nothing is renewed, so no renewal limit applies.
  KRB5_CLIENT_KTNAME: /etc/hue/hue.keytab
  HOME: /tmp
  LC_ALL: C.UTF-8

hue_server:
  workers: "{{ hue_workers | int }}"
  threads: "{{ hue_threads | int }}"
  subject_prefix: "{{ dms.subject_prefix }}"
  namenodes: "{{ dms.hdfs.urls }}"
  ini: "{{ hue_ini | combine(hue_settings, recursive=true) }}"

hue_files:
  /etc/hue/hue.json:
    content: "{{ hue_server | to_nice_json }}\n"
    secret: true
  /etc/hue/hue.keytab:
    base64: "{{ [hue_principal] | dms.platform.keytab(dms.kerberos.realm, lookup('dms.platform.secret', 'kerberos/service-seed')) }}"
    secret: true
  /etc/hue/log.conf:
    content: "{{ lookup('file', 'log.conf') }}\n"
  /usr/local/lib/dms/dms_hue/__main__.py:
    content: "{{ lookup('file', 'dms_hue/__main__.py') }}\n"
  /usr/local/lib/dms/dms_hue/failover.py:
    content: "{{ lookup('file', 'dms_hue/failover.py') }}\n"
  /usr/local/lib/dms/dms_hue/files.py:
    content: "{{ lookup('file', 'dms_hue/files.py') }}\n"
  /usr/local/lib/dms/dms_hue/logs.py:
    content: "{{ lookup('file', 'dms_hue/logs.py') }}\n"
  /usr/local/lib/dms/dms_hue/pages.py:
    content: "{{ lookup('file', 'dms_hue/pages.py') }}\n"
  /usr/local/lib/dms/dms_hue/sign_in.py:
    content: "{{ lookup('file', 'dms_hue/sign_in.py') }}\n"
hue_live_files: # read again when they change, with no restart
  /etc/hue/people.json:
    content: "{{ lookup('dms.platform.view', 'accounts') }}"
    secret: true

hue_ini:
  desktop:
    secret_key: "{{ lookup('dms.platform.secret', 'hue/secret-key') }}"
    allowed_hosts: ["{{ dms.hue.url | urlsplit('hostname') }}", localhost]
    secure_proxy_ssl_header: true
    secure_hsts_seconds: 0 # it would bind every name under this one for a year
    secure_content_security_policy: >-
      default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' 'unsafe-inline';
      object-src 'none'
    django_debug_mode: false
    http_500_debug_mode: false
    collect_usage: false
    audit_event_log_dir: "" # HDFS keeps its own
    cors_enabled: false
    time_zone: UTC
    ssl_cacerts: "{{ hue_authority }}"
    rest_response_size: 0 # or the log has the beginning of each file that was slow
    redirect_whitelist: ['^/(?![/\\]).*$', "^{{ dms.keycloak.issuer | regex_escape }}/.*$"]
    enable_gist: false
    enable_sharing: false
    enable_link_sharing: false
    enable_help_menu: false
    # Without beeswax, the migrations fail.
    app_blacklist: hbase,help,hive,impala,indexer,jobbrowser,jobsub,metastore,oozie,pig,proxy,rdbms,search,security,spark,sqoop,zookeeper
    auth:
      backend: desktop.auth.backend.OIDCBackend
      api_auth: rest_framework.authentication.SessionAuthentication
    session:
      secure: true
      ttl: 43200
      trusted_origins: "{{ dms.hue.url }}"
    oidc:
      oidc_rp_client_id: hue
      oidc_rp_client_secret: "{{ lookup('dms.platform.secret', 'hue/client-secret') }}"
      oidc_op_authorization_endpoint: "{{ dms.keycloak.issuer }}/protocol/openid-connect/auth"
      oidc_op_token_endpoint: "{{ hue_endpoints }}/token"
      oidc_op_user_endpoint: "{{ hue_endpoints }}/userinfo"
      oidc_op_jwks_endpoint: "{{ hue_endpoints }}/certs"
      oidc_verify_ssl: true
      logout_redirect_url: "{{ hue_endpoints }}/logout" # Hue calls it, not the browser
      login_redirect_url: /
      login_redirect_url_failure: /hue/oidc_failed/
    database:
      engine: postgresql_psycopg2
      host: 127.0.0.1
      port: 5432
      name: hue
      user: hue
      password: "{{ lookup('dms.platform.secret', 'hue/database-password') }}"
    kerberos:
      ccache_path: /run/hue/private/tickets
  hadoop:
    upload_chunk_size: 33554432 # each upload holds a few of these in memory
    hdfs_clusters:
      default:
        fs_defaultfs: "{{ dms.hdfs.address }}"
        webhdfs_url: "{{ dms.hdfs.urls[0] }}/webhdfs/v1"
        security_enabled: true
  filebrowser:
    enable_extract_uploaded_archive: false # it needs Oozie
