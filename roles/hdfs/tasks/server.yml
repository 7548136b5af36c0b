---
- name: Give the HDFS daemons their keys
  tags: hdfs
  dms.platform.service:
    name: hdfs-server
    account: hdfs
    files:
      /etc/hadoop/hdfs.keytab:
        base64: >-
          {{ [hdfs_principal, 'HTTP/' ~ dms_host.fqdn]
          | dms.platform.keytab(dms.kerberos.realm, lookup('dms.platform.secret', 'kerberos/service-seed')) }}
        secret: true
      /etc/hadoop/host.p12:
        base64: "{{ lookup('dms.platform.secret', 'hosts/' ~ inventory_hostname ~ '/keystore') }}"
        secret: true
      /etc/hadoop/cookie-secret:
        content: "{{ lookup('dms.platform.secret', 'hdfs/cookie-secret') }}"
        secret: true
      /etc/hadoop/ssl-server.xml:
        content: "{{ hdfs_identity | dms.platform.hadoop_xml }}"
      /etc/hadoop/hadoop-policy.xml:
        content: "{{ hdfs_protocol_policy | dms.platform.hadoop_xml }}"
