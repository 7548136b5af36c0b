---
argument_specs:
  main:
    short_description: Packages, volume, names, firewall, certificates and releases
    options:
      host_extra_ports:
        type: list
        elements: str
        description: Further ports to open to everybody, written like 9100/tcp.
