---
catalogue_name: "{{ dms_step.part }}"
catalogue_for: "{{ catalogue_for_ckan if catalogue_name == 'ckan-catalogue' else catalogue_for_hdfs }}"
catalogue_data: "{{ dms.data_root }}/{{ catalogue_name }}"
catalogue_file: /etc/dms/{{ catalogue_name }}.json

catalogue_for_ckan:
  account: ckan
  after: [postgresql.service]
  source:
    name: CKAN
    database: dbname=ckan host=/run/postgresql
    url: "{{ dms.ckan.url }}"
catalogue_for_hdfs:
  account: hdfs
  after: [hdfs-namenode.service]
  source:
    name: HDFS
    namenodes: "{{ dms.hdfs.urls }}"
    principal: hdfs/{{ dms_host.fqdn }}
    version_file: "{{ dms.data_root }}/namenode/name/current/VERSION"
    java: "{{ dms_run.releases.java }}/bin/java"
    inotify: "{{ dms_run.releases.inotify }}"

catalogue_settings:
  source: "{{ catalogue_for.source }}"
  store: "{{ catalogue_data }}/store.db"
  problems: /run/{{ catalogue_name }}/problems
  atlas:
    url: "{{ dms.atlas.inner_url }}"
    login: "dms-catalogue:{{ lookup('dms.platform.secret', 'atlas/catalogue-password') }}"
  webhooks: "{{ (lookup('dms.platform.view', 'webhooks') | from_json).webhooks }}"

catalogue_unit:
  description: The catalogue of {{ catalogue_for.source.name }}
  after: "{{ catalogue_for.after }}"
  also_reads: "{{ dms.site.authority_files }}"
  service:
    WorkingDirectory: /usr/local/lib/dms/{{ catalogue_name }}
    ExecStart: [/usr/bin/python3, -Bum, dms.extensions.catalogue.follower, "{{ catalogue_file }}"]
    Environment: {LC_ALL: C.UTF-8}
    RuntimeDirectory: "{{ catalogue_name }}"
    RuntimeDirectoryMode: "0700"
    ReadWritePaths: ["{{ catalogue_data }}"]
