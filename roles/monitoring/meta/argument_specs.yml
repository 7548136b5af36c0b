---
argument_specs:
  main:
    short_description: Prometheus, Alertmanager and the dashboard
    options:
      monitoring_history_size:
        type: str
        description: The size at which Prometheus drops its oldest measurements, such as 5GB.
