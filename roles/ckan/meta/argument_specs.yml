---
argument_specs:
  main:
    short_description: CKAN under uWSGI, and its job worker
    options:
      ckan_processes:
        type: int
        description: uWSGI processes.
      ckan_threads:
        type: int
        description: Threads in each process.
      ckan_log_level:
        type: str
        description: A level of Python logging.
