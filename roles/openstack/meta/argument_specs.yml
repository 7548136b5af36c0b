---
argument_specs:
  main:
    short_description: Networks, volumes and servers in a cloud
