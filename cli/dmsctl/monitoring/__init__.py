"""What Prometheus and Alertmanager are told of an environment."""
