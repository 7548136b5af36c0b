---
ranger_java_options: []
ranger_settings: {}
