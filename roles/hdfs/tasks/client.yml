---
- name: Set up the hdfs and hadoop commands
  tags: hdfs
  dms.platform.service:
    name: hdfs-client
    files:
      # Hadoop reads hdfs-site.xml last, but some clients read core-site.xml alone.
      /etc/hadoop/core-site.xml:
        content: >-
          {{ hdfs_core_site | combine(hdfs_directory if dms.keycloak is defined else {},
          hdfs_gateway if dms.gateway is defined else {}, hdfs_hue if dms.hue is defined else {},
          hdfs_transfers if dms.nifi is defined else {}, dms.hdfs.settings) | dms.platform.hadoop_xml }}
      /etc/hadoop/hdfs-site.xml:
        content: "{{ hdfs_site | combine(dms.hdfs.settings) | dms.platform.hadoop_xml }}"
      /etc/hadoop/ssl-client.xml:
        content: "{{ hdfs_trust | dms.platform.hadoop_xml }}"
      /etc/hadoop/trust.p12:
        base64: "{{ lookup('dms.platform.secret', 'ca/truststore') }}"
      /etc/hadoop/log4j.properties:
        content: "{{ lookup('file', 'log4j.properties') }}\n"
      /usr/local/bin/hdfs:
        template: hdfs.sh.j2
        mode: "0755"
      /usr/local/bin/hadoop:
        link: hdfs

- name: End, unless a SecondaryNameNode is left here from before failover
  tags: hdfs
  ansible.builtin.meta: end_role
  when: not (hdfs_fails_over and 'secondary-namenode' in dms_run.leftovers[inventory_hostname].parts | default([]))

- name: Stop the SecondaryNameNode, whose work the standby takes over
  tags: hdfs
  ansible.builtin.systemd_service:
    name: hdfs-secondary-namenode
    state: stopped
    enabled: false
