---
argument_specs:
  main:
    short_description: ZooKeeper, which elects the active NameNode
