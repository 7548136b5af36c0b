---
argument_specs:
  main:
    short_description: A site's public certificate, kept renewed
