---
argument_specs:
  main:
    short_description: PostgreSQL, on a local socket only
    options:
      postgresql_settings:
        type: dict
        description: Keys of postgresql.conf.
