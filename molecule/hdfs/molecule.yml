---
# See .config/molecule/config.yml.
scenario:
  name: hdfs
