---
argument_specs:
  main:
    short_description: Solr, for CKAN's or Atlas's index, or Ranger's audit
    options:
      solr_java_options:
        type: list
        elements: str
        description: Further options for the JVM.
