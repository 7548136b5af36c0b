---
argument_specs:
  main:
    short_description: The registrar, which keeps the institution's people
