---
kerberos_data: "{{ dms.data_root }}/kerberos"
kerberos_seed: "{{ lookup('dms.platform.secret', 'kerberos/service-seed') }}"
kerberos_daemon:
  User: kerberos
  ReadWritePaths: ["{{ kerberos_data }}"]
  AmbientCapabilities: CAP_NET_BIND_SERVICE
  CapabilityBoundingSet: CAP_NET_BIND_SERVICE
