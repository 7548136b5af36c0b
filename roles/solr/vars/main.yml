---
solr_home: "{{ dms_run.releases.solr }}"
solr_password: "{{ lookup('dms.platform.secret', 'solr/password') }}"

# Loopback is not enough: xloader fetches any URL that an editor names, and the index has private datasets.
solr_security:
  authentication:
    class: solr.BasicAuthPlugin
    blockUnknown: true
    credentials:
      ckan: "{{ solr_password | dms.platform.solr_credential }}"

solr_properties:
  - -Djetty.home={{ solr_home }}/server
  - -Dsolr.install.dir={{ solr_home }}
  - -Dsolr.solr.home=/etc/solr
  - -Dsolr.data.home={{ dms.data_root }}/solr
  - -Dsolr.log.dir=/tmp
  - -Dlog4j.configurationFile=/etc/solr/log4j2.xml
  - -Dsolr.jetty.host=127.0.0.1
  - -Djetty.port=8983
  - -Dsolr.jetty.request.header.size=65536 # CKAN sends a user's every permission label in the query
  - -Ddisable.configEdit=true
  - -Duser.timezone=UTC
