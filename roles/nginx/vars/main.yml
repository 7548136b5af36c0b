---
# A site that has left the file keeps its ports open until it is pruned.
nginx_shares_ports: "{{ dms_run.members[inventory_hostname].parts | intersect(dms.site_services) | length > 1 }}"
nginx_own_networks: "{{ ['127.0.0.1'] + (dms.admin_networks if dms_host.browser_port else []) }}"
nginx_files:
  /etc/nginx/nginx.conf:
    template: nginx.conf.j2
nginx_client_files: "{{ nginx_watcher_files if 'monitoring' in dms_host.parts else {} }}"
nginx_watcher_files:
  /etc/nginx/watcher.crt:
    content: "{{ lookup('dms.platform.secret', 'monitoring/watcher-seed') | dms.platform.watcher_certificate }}"
  /etc/nginx/watcher.key:
    content: "{{ lookup('dms.platform.secret', 'monitoring/watcher-seed') | dms.platform.watcher_key }}"
    secret: true
nginx_certified: "{{ dms_host.sites | selectattr('certificate') }}"
nginx_keys: "{{ query('dms.platform.secret', *nginx_certified | map(attribute='key_secret')) }}"
