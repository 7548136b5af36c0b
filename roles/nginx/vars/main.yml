---
# By name. The first is the default, and covers all the host's names.
nginx_certificates: >-
  {{ {'_': '/etc/dms/tls/host'}
  | combine({dms.ckan.hostname: '/etc/dms/tls/public'} if dms.ckan.certificate else {})
  | combine({dms.ckan.hostname: dms.data_root ~ '/acme/current/host'} if dms.ckan.acme else {}) }}

nginx_files:
  /etc/nginx/nginx.conf:
    content: "{{ lookup('template', 'nginx.conf.j2') }}"
nginx_own_certificate:
  /etc/dms/tls/public.crt:
    content: "{{ dms.ckan.certificate }}"
  /etc/dms/tls/public.key:
    content: "{{ lookup('dms.platform.secret', 'ckan/tls-key') }}\n"
    secret: true
