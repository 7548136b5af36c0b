---
- name: Run Solr
  tags: [ckan, solr]
  dms.platform.service:
    name: solr
    account: solr
    directories:
      /srv/dms/solr: {}
    files:
      /etc/solr/solr.xml:
        link: "{{ solr_home }}/server/solr/solr.xml"
      /etc/solr/log4j2.xml:
        content: "{{ lookup('file', 'log4j2.xml') }}\n"
      /etc/solr/security.json:
        content: "{{ solr_security | to_nice_json }}\n"
        secret: true
      /etc/solr/curl.conf:
        content: "user = ckan:{{ solr_password }}\n"
        secret: true
      /etc/solr/ckan/core.properties:
        content: "name=ckan\n"
      /etc/solr/ckan/conf/solrconfig.xml:
        content: "{{ lookup('file', 'solrconfig.xml') }}\n"
      /etc/solr/ckan/conf/schema.xml: # from CKAN's own release, so the two cannot drift apart
        link: "{{ dms_run.releases.ckan }}/solr-schema.xml"
      /etc/solr/ckan/conf/protwords.txt:
        content: ""
      /etc/solr/ckan/conf/synonyms.txt:
        content: ""
    units:
      solr:
        description: Solr
        service:
          WorkingDirectory: "{{ solr_home }}/server"
          ExecStart: >-
            {{ [dms_run.releases.java ~ '/bin/java']
            + 'solr' | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory)
            + solr_properties + solr_java_options + ['-jar', 'start.jar', '--module=http'] }}
          ReadWritePaths: ["{{ dms.data_root }}/solr"]
          SuccessExitStatus: 143 # how a JVM reports SIGTERM
