---
argument_specs:
  main:
    short_description: Keeps Atlas in step with HDFS or CKAN
