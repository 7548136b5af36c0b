---
argument_specs:
  main:
    short_description: Solr with CKAN's core
    options:
      solr_java_options:
        type: list
        elements: str
        description: Further options for the JVM.
