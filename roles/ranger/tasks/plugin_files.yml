---
- name: Configure Ranger's plugin
  tags: [hdfs, ranger]
  dms.platform.service:
    name: ranger-plugin
    account: hdfs
    directories:
      /srv/dms/ranger-plugin: {}
    files:
      /etc/ranger-plugin/ranger-hdfs-security.xml:
        content: "{{ ranger_plugin_security | dms.platform.hadoop_xml }}"
        secret: true
      /etc/ranger-plugin/ranger-hdfs-audit.xml:
        content: "{{ ranger_plugin_audit | dms.platform.hadoop_xml }}"
      /etc/ranger-plugin/log4j.properties:
        content: |
          {{ lookup('file', '../../hdfs/files/log4j.properties') }}
          # It lists every setting, with the password.
          log4j.logger.org.apache.ranger.audit.provider.AuditProviderFactory=WARN
          log4j.logger.org.apache.ranger.audit.provider.BaseAuditHandler=WARN
      /etc/ranger-plugin/solr.properties:
        content: "{{ ranger_solr_login | dms.platform.java_properties }}"
        secret: true
      /etc/ranger-plugin/curl.conf:
        content: "user = {{ ranger_plugin_user }}:{{ ranger_plugin_password }}\n"
        secret: true
