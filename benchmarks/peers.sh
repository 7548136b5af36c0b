#!/bin/sh
# Starts the peers beside our CKAN, on its host, with the same certificate, release, database and volume:
#   port 8443  the reference recipe: stock CKAN behind a buffering nginx with its temporary files in /dev/shm
#   port 8444  the floor: a plain nginx PUT
set -eu
release=$(systemctl show --property=ExecStart --value ckan-web | grep -o '/opt/dms/[^/]*' | head -1)
peers=/srv/dms/peers
mkdir -p $peers/dav $peers/tmp /dev/shm/peers
chown www-data $peers/dav /dev/shm/peers
chown ckan $peers/tmp

sed '/^ckan.plugins/s/ dms / /; s/^ckan.plugins = dms /ckan.plugins = /; s|config:secrets.ini|config:/etc/ckan/secrets.ini|' \
    /etc/ckan/ckan.ini >$peers/ckan.ini
systemd-run --quiet --unit=reference-uwsgi --uid=ckan --property=UMask=0027 --setenv=CKAN_INI=$peers/ckan.ini \
    --setenv=TMPDIR=$peers/tmp "$release/bin/uwsgi" --http 127.0.0.1:8080 --module ckanext.dms.wsgi --master \
    --processes 2 --lazy-apps --enable-threads --die-on-term --buffer-size 32768 --disable-logging

nginx_unit() {
    cat >"$peers/$1.conf" <<CONF
daemon off; user www-data; pid $peers/$1.pid; error_log stderr; events {}
http {
    access_log off; sendfile on; tcp_nopush on; client_max_body_size 10G;
    ssl_certificate /etc/dms/tls/host.crt; ssl_certificate_key /etc/dms/tls/host.key; ssl_protocols TLSv1.2 TLSv1.3;
    server { $2 }
}
CONF
    systemd-run --quiet --unit="$1" nginx -c "$peers/$1.conf"
}
nginx_unit reference-nginx 'listen 8443 ssl; client_body_temp_path /dev/shm/peers; proxy_temp_path /dev/shm/peers;
    location / { proxy_pass http://127.0.0.1:8080; proxy_set_header Host $http_host; proxy_read_timeout 600s; }'
nginx_unit plain-nginx "listen 8444 ssl; root $peers/dav; client_body_temp_path $peers/dav; dav_methods PUT DELETE;"

curl -sSf --retry 60 --retry-delay 1 --retry-all-errors -o /dev/null "https://$1:8443/api/3/action/status_show" 2>/dev/null
