---
argument_specs:
  main:
    short_description: Atlas, behind the gate that decides who sees what
    options:
      atlas_java_options:
        type: list
        elements: str
        description: Further options for the JVM.
      atlas_settings:
        type: dict
        description: Further keys of atlas-application.properties.
