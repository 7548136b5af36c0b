---
argument_specs:
  main:
    short_description: Hosts that boot on this machine
