---
atlas_java_options: []
atlas_settings: {}
