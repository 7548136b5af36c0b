---
argument_specs:
  main:
    short_description: Ranger's admin server, with the policies of the collections and homes
    options:
      ranger_java_options:
        type: list
        elements: str
        description: Further options for the JVM.
      ranger_settings:
        type: dict
        description: Further keys of ranger-admin-site.xml.
