---
solr_java_options: []
