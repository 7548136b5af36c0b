---
monitoring_history_size: 5GB # it shares the volume with other services
