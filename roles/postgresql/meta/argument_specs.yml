---
argument_specs:
  main:
    short_description: PostgreSQL, for the services on its host
    options:
      postgresql_settings:
        type: dict
        description: Keys of postgresql.conf.
