---
argument_specs:
  timer:
    short_description: The timer that starts each backup
