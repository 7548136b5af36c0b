# With this much memory, the JVMs get the compiler and the collector that they have on real hosts.
domain: catalogue.test
hosts:
  data: {services: [kerberos, namenode, datanode, hdfs-gateway, ckan], volume: 8 GB, memory: 6 GB}
  admin: {services: [keycloak, atlas], volume: 8 GB, memory: 6 GB}
collections:
  weather:
