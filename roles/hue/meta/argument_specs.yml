---
argument_specs:
  main:
    short_description: Hue's file browser, which acts in HDFS as the person who signed in
    options:
      hue_workers:
        type: int
        description: Server processes.
      hue_threads:
        type: int
        description: Requests that each process serves at once. An upload or a download takes one.
      hue_settings:
        type: dict
        description: Further sections and keys of hue.ini, nested as they are there.
