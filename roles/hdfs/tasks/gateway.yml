---
- name: Run the gateway
  tags: [hdfs, gateway]
  vars:
    hdfs_gateway_classpath: /etc/httpfs:{{ hdfs_classpath }}:{{ dms_run.releases.httpfs }}/share/hadoop/hdfs/*
    hdfs_gateway_properties:
      - -Dhttpfs.home.dir={{ dms_run.releases.httpfs }}
      - -Dhttpfs.config.dir=/etc/httpfs
      - -Dhttpfs.log.dir=/tmp
      - -Dhttpfs.temp.dir=/tmp
    hdfs_gateway_site:
      httpfs.http.hostname: "{{ dms_host.fqdn }}" # the firewall leaves it to nginx
      httpfs.ssl.enabled: true
      httpfs.buffer.size: 262144
      httpfs.hadoop.config.dir: /etc/hadoop
      httpfs.hadoop.authentication.type: kerberos
      httpfs.hadoop.authentication.kerberos.principal: httpfs/{{ dms_host.fqdn }}@{{ dms.kerberos.realm }}
      httpfs.hadoop.authentication.kerberos.keytab: /etc/httpfs/httpfs.keytab
      hadoop.http.idle_timeout.ms: 300000
      hadoop.http.authentication.type: kerberos
      hadoop.http.authentication.kerberos.principal: "*" # one for each of its names
      hadoop.http.authentication.kerberos.keytab: /etc/httpfs/httpfs.keytab
      hadoop.http.authentication.signature.secret.file: /etc/httpfs/cookie-secret
    hdfs_gateway_tokens:
      introspection_url: "{{ dms.keycloak.inner_issuer }}/protocol/openid-connect/token/introspect"
      client_id: hdfs-gateway
      client_secret: "{{ lookup('dms.platform.secret', 'keycloak/gateway-secret') }}"
      subject_prefix: "{{ dms.subject_prefix }}"
      cookie_secret: "{{ lookup('dms.platform.secret', 'gateway/cookie-secret') }}"
  dms.platform.service:
    name: hdfs-gateway
    account: httpfs
    files:
      /etc/httpfs/httpfs-site.xml:
        content: "{{ hdfs_gateway_site | dms.platform.hadoop_xml }}"
      /etc/httpfs/ssl-server.xml:
        content: "{{ hdfs_identity | combine({'ssl.server.keystore.location': '/etc/httpfs/host.p12'}) | dms.platform.hadoop_xml }}"
      /etc/httpfs/httpfs-log4j.properties:
        link: /etc/hadoop/log4j.properties
      /etc/httpfs/host.p12:
        base64: "{{ lookup('dms.platform.secret', 'hosts/' ~ inventory_hostname ~ '/keystore') }}"
        secret: true
      /etc/httpfs/httpfs.keytab:
        base64: >-
          {{ dms_host.principals | select('match', '(httpfs|HTTP)/')
          | dms.platform.keytab(dms.kerberos.realm, lookup('dms.platform.secret', 'kerberos/service-seed')) }}
        secret: true
      /etc/httpfs/cookie-secret:
        content: "{{ lookup('dms.platform.secret', 'gateway/cookie-secret') }}"
        secret: true
      /etc/httpfs/tokens.json:
        content: "{{ hdfs_gateway_tokens | to_json }}"
        secret: true
      /usr/local/lib/dms/gateway-tokens:
        content: "{{ lookup('file', 'gateway_tokens.py') }}\n"
        mode: "0755"
    units:
      hdfs-gateway-tokens:
        description: Keycloak's tokens, checked for the HDFS gateway
        reads: [/usr/local/lib/dms/gateway-tokens, /etc/httpfs/tokens.json]
        service:
          ExecStart: [/usr/local/lib/dms/gateway-tokens, /etc/httpfs/tokens.json, /run/hdfs-gateway/tokens.sock]
          RuntimeDirectory: hdfs-gateway
          UMask: "0" # it gives a caller no more than their token does
      hdfs-gateway:
        description: HDFS gateway
        also_reads: [/etc/krb5.conf, /etc/hadoop/core-site.xml, /etc/hadoop/hdfs-site.xml]
        service:
          ExecStart: >-
            {{ [hdfs_java] + 'hdfs-gateway' | dms.platform.jvm_options(dms_host.parts, dms_host.memory or dms_found.memory)
            + hdfs_java_properties + hdfs_gateway_properties + hdfs_java_options
            + ['-classpath', hdfs_gateway_classpath, 'org.apache.hadoop.fs.http.server.HttpFSServerWebServer'] }}
          Environment: {LC_ALL: C.UTF-8}
          SuccessExitStatus: 143 # how a JVM reports SIGTERM
