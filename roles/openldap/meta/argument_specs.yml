---
argument_specs:
  main:
    short_description: The directory of people and groups
