---
nifi_java_options: []
nifi_settings: {}
