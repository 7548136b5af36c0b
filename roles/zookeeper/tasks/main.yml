---
- name: Run ZooKeeper
  tags: [hdfs, zookeeper]
  dms.platform.service:
    name: zookeeper
    account: zookeeper
    directories:
      /srv/dms/zookeeper: {}
    files:
      /etc/zookeeper/zoo.cfg:
        content: "{{ zookeeper_settings | combine(dict(zookeeper_servers)) | dms.platform.java_properties('=') }}"
      /etc/zookeeper/host.p12:
        base64: "{{ lookup('dms.platform.secret', 'hosts/' ~ inventory_hostname ~ '/keystore') }}"
        secret: true
      /srv/dms/zookeeper/myid:
        content: "{{ (zookeeper_names.index(dms_host.fqdn) + 1) | string }}\n"
    units:
      zookeeper:
        description: ZooKeeper, which elects the active NameNode
        also_reads: [/etc/hadoop/trust.p12]
        service:
          ExecStart: >-
            {{ [dms_run.releases.java ~ '/bin/java']
            + 'zookeeper' | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory) + zookeeper_arguments }}
          ReadWritePaths: ["{{ dms.data_root }}/zookeeper"]
          SuccessExitStatus: 143 # how a JVM reports SIGTERM
