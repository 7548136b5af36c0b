---
host_mark: "{{ dms_run.mark | default(dms_found.mark) }}"
host_members: "{{ dms_run.members }}"
host_merge_names: /usr/local/lib/dms/merge-names

host_mark_file:
  /etc/dms/mark.json:
    content: "{{ host_mark | combine({'host': inventory_hostname, 'members': host_members}) | to_nice_json }}\n"

# Debian's package would otherwise make a cluster of its own on the root disk.
host_no_default_cluster:
  /etc/postgresql-common/createcluster.d/dms.conf:
    content: "create_main_cluster = false\n"
host_before_packages: "{{ host_no_default_cluster if 'postgresql' in dms_host.parts else {} }}"
host_packaged_units: [krb5-admin-server, krb5-kdc, nginx, postgresql, prometheus, prometheus-alertmanager, prometheus-node-exporter, redis-server]

# Only on servers that we made: elsewhere the file is somebody else's.
host_authorized_keys:
  content: "{{ dms_run.authorized_keys | join('\n') }}\n"
  owner: "{{ ansible_user }}"
  mode: "0600"
host_logins: "{{ {dms_found.home ~ '/.ssh/authorized_keys': host_authorized_keys} if dms_run.authorized_keys else {} }}"

# A setting that leaves the file gives the host back what it had before.
host_system: "{{ dms_found.system.split()[0] }}"
host_as_before: {as_before: true}
host_site_files:
  /usr/local/share/ca-certificates/dms-site.crt: "{{ {'content': dms.site.authorities} if dms.site.authorities else host_as_before }}"
  /etc/resolv.conf: "{{ {'template': 'resolv.conf.j2'} if dms.site.resolvers else host_as_before }}"
  /etc/apt/apt.conf.d/95dms-proxy: "{{ {'template': 'apt-proxy.conf.j2'} if dms.site.proxy else host_as_before }}"
  /etc/apt/sources.list: "{{ {'template': 'sources.list.j2'} if dms.site.mirrors else host_as_before }}"
host_stock_sources: >-
  {{ {'/etc/apt/sources.list.d/' ~ host_system ~ '.sources': {'content': ''} if dms.site.mirrors else host_as_before} }}
