---
argument_specs:
  main:
    short_description: The page that leads people to each service
