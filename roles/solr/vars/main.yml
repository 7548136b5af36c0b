---
solr_home: "{{ dms_run.releases.solr }}"
solr_name: "{{ dms_step.part }}"
solr_core: "{{ lookup('vars', 'solr_for_' ~ (solr_name.removesuffix('solr').rstrip('-') or 'ckan')) }}"
solr_data: "{{ dms.data_root }}/{{ solr_name }}"
solr_password: "{{ lookup('dms.platform.secret', solr_name ~ '/password') }}"

# Each schema comes from its owner's release, so the two cannot drift apart.
solr_for_ckan:
  port: 8983
  user: ckan
  files:
    ckan/core.properties: {content: "name=ckan\n"}
    ckan/conf/solrconfig.xml: {content: "{{ lookup('file', 'solrconfig.xml') }}\n"}
    ckan/conf/schema.xml: {link: "{{ dms_run.releases.ckan }}/solr-schema.xml"}
    ckan/conf/protwords.txt: {content: ""}
    ckan/conf/synonyms.txt: {content: ""}
solr_for_ranger:
  port: 8984
  user: ranger
  files:
    ranger_audits/core.properties: {content: "name=ranger_audits\n"}
    ranger_audits/conf/solrconfig.xml: {template: audit.xml.j2}
    ranger_audits/conf/schema.xml:
      link: "{{ dms_run.releases.ranger }}/contrib/solr_for_audit_setup/conf/managed-schema"
solr_for_atlas:
  port: 8985
  user: atlas
  edits_config: true # Atlas adds its search handlers at each start
  files: >-
    {{ solr_atlas_core | dms.platform.under('vertex_index') | combine(
    solr_atlas_core | dms.platform.under('edge_index'), solr_atlas_core | dms.platform.under('fulltext_index'),
    {'vertex_index/conf/configoverlay.json': {'link': solr_data ~ '/configoverlay.json'}}) }}
solr_atlas_core:
  core.properties: {content: ""}
  conf/solrconfig.xml: {content: "{{ lookup('file', 'atlas-solrconfig.xml') }}\n"}
  conf/schema.xml: {template: atlas-schema.xml.j2}

solr_files:
  solr.xml: {link: "{{ solr_home }}/server/solr/solr.xml"}
  log4j2.xml: {content: "{{ lookup('file', 'log4j2.xml') }}\n"}
  security.json: {content: "{{ solr_security | to_nice_json }}\n", secret: true}
  curl.conf: {content: "user = {{ solr_core.user }}:{{ solr_password }}\n", secret: true}

solr_all_files: "{{ solr_files | combine(solr_core.files) | dms.platform.under('/etc/' ~ solr_name) }}"

solr_unit:
  description: Solr
  reads: "{{ solr_all_files | reject('search', 'configoverlay') | list }}"
  service:
    WorkingDirectory: "{{ solr_home }}/server"
    ExecStart: >-
      {{ [dms_run.releases.java ~ '/bin/java']
      + solr_name | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory)
      + solr_properties + solr_java_options + ['-jar', 'start.jar', '--module=http'] }}
    ReadWritePaths: ["{{ solr_data }}"]
    SuccessExitStatus: 143 # how a JVM reports SIGTERM

# Loopback is not enough: xloader fetches any URL that an editor names, and the index has private datasets.
solr_security:
  authentication:
    class: solr.BasicAuthPlugin
    blockUnknown: true
    credentials: "{{ {solr_core.user: solr_password | dms.platform.solr_credential} }}"

solr_properties:
  - -Djetty.home={{ solr_home }}/server
  - -Dsolr.install.dir={{ solr_home }}
  - -Dsolr.solr.home=/etc/{{ solr_name }}
  - -Dsolr.data.home={{ solr_data }}
  - -Dsolr.log.dir=/tmp
  - -Dlog4j.configurationFile=/etc/{{ solr_name }}/log4j2.xml
  - -Dsolr.jetty.host=127.0.0.1
  - -Djetty.port={{ solr_core.port }}
  - -Dsolr.jetty.request.header.size=65536 # CKAN sends a user's every permission label in the query
  - -Ddisable.configEdit={{ 'false' if solr_core.edits_config is defined else 'true' }}
  - -Duser.timezone=UTC
