---
zookeeper_names: "{{ dms.hdfs.journalnodes | sort }}"
zookeeper_servers: >-
  {{ range(1, 6) | map('string') | map('regex_replace', '^', 'server.') | zip(zookeeper_names | map('regex_replace', '$', ':2888:3888')) }}

zookeeper_arguments:
  - -Djava.net.preferIPv4Stack=true
  - -Dhadoop.root.logger=INFO
  - -classpath
  - /etc/hadoop:{{ dms_run.releases.hadoop }}/share/hadoop/common/lib/*
  - org.apache.zookeeper.server.quorum.QuorumPeerMain
  - /etc/zookeeper/zoo.cfg

# There is no port without TLS, and every caller needs a host's certificate.
zookeeper_settings:
  dataDir: "{{ dms.data_root }}/zookeeper"
  preAllocSize: 1024 # KB
  autopurge.purgeInterval: 24
  tickTime: 500
  initLimit: 40
  syncLimit: 5 # ticks until a lost leader is noticed, which a failover may have to wait for
  maxSessionTimeout: 120000
  admin.enableServer: false # it would listen on port 8080
  secureClientPort: 2281
  serverCnxnFactory: org.apache.zookeeper.server.NettyServerCnxnFactory
  authProvider.x509: org.apache.zookeeper.server.auth.X509AuthenticationProvider
  sslQuorum: true
  ssl.keyStore.location: &keys /etc/zookeeper/host.p12
  ssl.keyStore.password: &password "{{ dms.store_password }}"
  ssl.trustStore.location: &trust /etc/hadoop/trust.p12
  ssl.trustStore.password: *password
  ssl.quorum.keyStore.location: *keys
  ssl.quorum.keyStore.password: *password
  ssl.quorum.trustStore.location: *trust
  ssl.quorum.trustStore.password: *password
