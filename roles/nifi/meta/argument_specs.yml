---
argument_specs:
  main:
    short_description: NiFi, with the flow that queues and retries transfers
    options:
      nifi_java_options:
        type: list
        elements: str
        description: Further options for the JVM.
      nifi_settings:
        type: dict
        description: Further keys of nifi.properties.
