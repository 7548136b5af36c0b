---
keycloak_java_options: []
keycloak_realm_settings: {}
keycloak_token_life: 3600
