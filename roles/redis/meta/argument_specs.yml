---
argument_specs:
  main:
    short_description: Redis, on a local socket only
    options:
      redis_settings:
        type: dict
        description: Keys of redis.conf.
