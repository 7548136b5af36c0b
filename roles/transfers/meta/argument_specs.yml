---
argument_specs:
  main:
    short_description: The service that moves the data of the transfers in NiFi's queue
    options:
      transfers_at_once:
        type: int
        description: How many of one person's transfers run at a time.
