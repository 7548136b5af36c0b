---
argument_specs:
  main:
    short_description: Keycloak, with a realm that federates the directory
    options:
      keycloak_java_options:
        type: list
        elements: str
        description: Further options for the JVM.
      keycloak_realm_settings:
        type: dict
        description: Keys of Keycloak's realm representation, such as ssoSessionIdleTimeout.
      keycloak_token_life:
        type: int
        description: Seconds that a person's token for the APIs lasts.
