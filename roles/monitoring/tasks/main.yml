---
- name: Monitoring
  tags: monitoring
  block:
    - name: Tell Prometheus of the hosts
      ansible.builtin.import_tasks: targets.yml

    - name: Run Prometheus
      dms.platform.service:
        name: monitoring
        account: dms-prometheus
        groups: [dms-exporter] # for the host's key
        directories:
          /srv/dms/monitoring: {owner: root, group: root, mode: "0755"}
          /srv/dms/monitoring/prometheus: {}
        files: "{{ monitoring_prometheus_files }}"
        units:
          prometheus:
            description: Prometheus
            reads: [/etc/monitoring/prometheus.json, /etc/monitoring/rules.yml, /etc/monitoring/watcher.key]
            service:
              ExecStart:
                - /usr/bin/prometheus
                - --config.file=/etc/monitoring/prometheus.json
                - --storage.tsdb.path={{ dms.data_root }}/monitoring/prometheus
                - --storage.tsdb.retention.time={{ dms.monitoring.retention }}s
                - --storage.tsdb.retention.size={{ monitoring_history_size }}
                - --web.listen-address=127.0.0.1:9090
                - --web.config.file={{ monitoring_web_settings }}
                - --web.external-url={{ dms.monitoring.url }}
                - --web.cors.origin=none
                - --web.console.templates=/etc/monitoring/dashboard
                - --web.console.libraries=/etc/monitoring/dashboard
              ReadWritePaths: ["{{ dms.data_root }}/monitoring/prometheus"]

    - name: Run Alertmanager
      dms.platform.service:
        name: monitoring
        account: dms-alertmanager
        groups: [dms-exporter]
        directories:
          /srv/dms/monitoring/alertmanager: {}
        files: "{{ (lookup('dms.platform.view', 'alertmanager') | from_json).alertmanager }}"
        units:
          prometheus-alertmanager:
            description: Alertmanager
            also_reads: "{{ ['/usr/local/share/ca-certificates/dms.crt'] + dms.site.authority_files }}"
            service:
              ExecStart:
                - /usr/bin/prometheus-alertmanager
                - --config.file=/etc/monitoring/alertmanager/alertmanager.json
                - --storage.path={{ dms.data_root }}/monitoring/alertmanager
                - --cluster.listen-address= # it would listen for peers everywhere
                - --web.listen-address=127.0.0.1:9093
                - --web.config.file={{ monitoring_web_settings }}
                - --web.external-url={{ dms.monitoring.url }}
              ReadWritePaths: ["{{ dms.data_root }}/monitoring/alertmanager"]
              IPAddressDeny: link-local

    - name: Run the dashboard's sign-in
      dms.platform.service:
        name: monitoring
        account: dms-dashboard
        files:
          /etc/monitoring/sign-in.toml:
            content: "{{ dict(monitoring_sign_in | zip(monitoring_sign_in.values() | map('to_json'))) | dms.platform.key_values }}"
            secret: true
        units:
          monitoring-sign-in:
            description: Sign-in for the dashboard
            also_reads: [/usr/local/share/ca-certificates/dms.crt]
            service:
              ExecStart: ["{{ dms_run.releases['oauth2-proxy'] }}/oauth2-proxy", --config=/etc/monitoring/sign-in.toml]
              Group: www-data # so that only nginx reaches its socket
              SupplementaryGroups: dms-dashboard # for its settings
              RuntimeDirectory: monitoring-sign-in
              RuntimeDirectoryMode: "0750"
              UMask: "0007"
