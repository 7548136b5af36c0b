---
argument_specs:
  main:
    short_description: Vault, for people's credentials on HPC clusters
