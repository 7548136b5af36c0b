---
ckan_home: "{{ dms_run.releases.ckan }}"
ckan_data: "{{ dms.data_root }}/ckan"
ckan_environment:
  CKAN_INI: /etc/ckan/ckan.ini
  LC_ALL: C.UTF-8
  TMPDIR: "{{ ckan_data }}/tmp" # xloader downloads whole files
  REQUESTS_CA_BUNDLE: /etc/ssl/certs/ca-certificates.crt

# The operator's plugins come first, since the first to define a template wins.
ckan_plugins: >-
  {{ dms.ckan.plugins | reject('eq', 'xloader') | list + ['dms', 'activity', 'xloader', 'datastore', 'datatables_view', 'image_view', 'text_view',
  'dcat', 'structured_data'] }}

ckan_settings:
  use: config:secrets.ini
  ckan.site_url: "{{ dms.ckan.url }}"
  ckan.site_title: "{{ dms.ckan.title }}"
  ckan.plugins: "{{ ckan_plugins | unique | join(' ') }}"
  ckan.views.default_views: image_view datatables_view
  ckan.gravatar_default: disabled # it would tell a third party who reads what

  ckan.storage_path: "{{ ckan_data }}/storage"
  ckan.webassets.path: "{{ ckan_data }}/webassets"
  ckan.max_resource_size: "{{ dms.ckan.max_upload_mb }}"

  sqlalchemy.url: postgresql://ckan@/ckan?host=/run/postgresql
  ckan.datastore.write_url: postgresql://ckan@/datastore?host=/run/postgresql
  ckan.datastore.read_url: postgresql://datastore_read@/datastore?host=/run/postgresql
  ckan.datastore.sqlsearch.enabled: true
  ckan.redis.url: unix:///run/redis/redis.sock
  solr_url: http://127.0.0.1:8983/solr/ckan
  solr_user: ckan
  ckanext.xloader.jobs_db.uri: postgresql://ckan@/ckan?host=/run/postgresql
  ckanext.xloader.site_url: https://{{ dms_host.fqdn }}

  ckan.auth.create_user_via_web: false
  ckan.auth.create_user_via_api: false
  ckan.auth.public_user_details: false
  ckan.auth.user_create_organizations: false
  ckan.auth.user_create_groups: false
  ckan.auth.create_dataset_if_not_in_organization: false
  SESSION_COOKIE_SECURE: true
  REMEMBER_COOKIE_SECURE: true
  REMEMBER_COOKIE_SAMESITE: Lax

ckan_keycloak:
  ckan.oauth2.issuer: "{{ dms.keycloak.issuer }}"
  ckan.oauth2.discovery_url: "{{ dms.keycloak.inner_issuer }}/.well-known/openid-configuration"
  ckan.oauth2.client_id: ckan
  ckan.oauth2.groups_claim: "" # apply sets the roles, so that a change does not wait for the next sign-in
ckan_keycloak_secret:
  ckan.oauth2.client_secret: "{{ lookup('dms.platform.secret', 'keycloak/ckan-secret') }}"

ckan_transfers_secret:
  dms.transfers_secret: "{{ lookup('dms.platform.secret', 'transfers/ckan-secret') }}"

ckan_secret_settings:
  use: egg:ckan # ends the chain of files
  SECRET_KEY: "{{ lookup('dms.platform.secret', 'ckan/secret-key') }}"
  api_token.jwt.encode.secret: "string:{{ lookup('dms.platform.secret', 'ckan/token-secret') }}"
  api_token.jwt.decode.secret: "string:{{ lookup('dms.platform.secret', 'ckan/token-secret') }}"
  solr_password: "{{ lookup('dms.platform.secret', 'solr/password') }}"
  ckanext.xloader.api_token: "{{ lookup('dms.platform.secret', 'ckan/xloader-token') }}"
ckan_own_secrets: >-
  {{ dict(dms.ckan.secret_settings | zip(query('dms.platform.secret', *dms.ckan.secret_settings.values()))) }}

ckan_logging:
  loggers: {keys: root}
  handlers: {keys: journal}
  formatters: {keys: plain}
  logger_root: {level: "{{ ckan_log_level }}", handlers: journal}
  handler_journal: {class: StreamHandler, formatter: plain}
  formatter_plain: {style: "{", format: "{levelname} {name}: {message}"}

ckan_uwsgi:
  socket: /run/ckan/uwsgi.sock
  http-socket: /run/ckan/http.sock # for the health probe
  chown-socket: ckan:www-data
  chmod-socket: 660
  module: ckanext.dms.wsgi
  master: true
  processes: "{{ ckan_processes }}"
  threads: "{{ ckan_threads }}"
  lazy-apps: true # workers must not share database connections
  need-app: true
  single-interpreter: true
  die-on-term: true
  buffer-size: 32768
  socket-timeout: 300 # how long an upload may stall. There is no harakiri: it would cut uploads short
  disable-logging: true # nginx logs the requests
  ignore-sigpipe: true
  ignore-write-errors: true
  disable-write-exception: true

ckan_files:
  /etc/ckan/ckan.ini:
    content: >-
      {{ {'app:main': ckan_settings | combine(ckan_keycloak if dms.keycloak is defined else {}, dms.ckan.settings)}
      | combine(ckan_logging) | dms.platform.ckan_ini }}
  /etc/ckan/secrets.ini:
    content: >-
      {{ {'app:main': ckan_secret_settings | combine(ckan_keycloak_secret if dms.keycloak is defined else {},
      ckan_transfers_secret if dms.nifi is defined else {}, ckan_own_secrets)} | dms.platform.ckan_ini }}
    secret: true
ckan_daemon:
  Environment: "{{ ckan_environment }}"
  ReadWritePaths: ["{{ ckan_data }}"]
  IPAddressDeny: link-local # editors name the URLs that it fetches, and a cloud's metadata is there
