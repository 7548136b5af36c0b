---
host_extra_ports: []
