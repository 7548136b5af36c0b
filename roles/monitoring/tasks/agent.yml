---
- name: Monitoring's agent
  tags: monitoring
  block:
    - name: Run the node exporter
      dms.platform.service:
        name: monitoring-agent
        account: dms-exporter
        files: "{{ monitoring_exporter_files }}"
        units:
          prometheus-node-exporter:
            description: This host's measurements, for Prometheus
            reads: [] # it reads its certificates for each connection
            service:
              ExecStart: "{{ monitoring_exporter_command }}"

    - name: Run the health checks
      dms.platform.service:
        name: monitoring-agent
        files: "{{ monitoring_health_program | combine(monitoring_health_settings) }}"
        units:
          dms-health:
            description: This host's health, for Prometheus
            reads: "{{ monitoring_health_program | list }}" # it reads its settings for each round
            service:
              WorkingDirectory: /usr/local/lib/dms/health
              ExecStart: [/usr/bin/python3, -Bum, dms.plugins.module_utils.health_watch, /etc/monitoring-agent/health.json, dms-exporter]
              Environment: {LC_ALL: C.UTF-8}
              Nice: 5
              RuntimeDirectory: dms-health
              RuntimeDirectoryPreserve: restart
              # The probes use each service's own login, run psql as postgres, and list the firewall. It opens no port.
              CapabilityBoundingSet: CAP_DAC_OVERRIDE CAP_CHOWN CAP_SETUID CAP_SETGID CAP_KILL CAP_NET_ADMIN
