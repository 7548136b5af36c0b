---
# For `promtool test rules`, on the monitoring host.
rule_files: [/etc/monitoring/rules.yml]
evaluation_interval: 1m

tests:
  - name: A problem alerts when it lasts, also if its wording changes, and each kind has its own alert
    interval: 1m
    input_series:
      - {series: 'dms_problem{host="a",service="ckan",unit="ckan-web",kind="down",cause="first"}', values: 1 1 stale}
      - {series: 'dms_problem{host="a",service="ckan",unit="ckan-web",kind="down",cause="{{ second }}"}', values: _ _ 1x9}
      - {series: 'dms_problem{host="b",service="ckan",unit="ckan-web",kind="down",cause="a blip"}', values: 1 1 stale}
      - {series: 'dms_problem{host="a",service="collections",unit="collection x",kind="degraded",cause="degraded"}', values: 1x9}
      - {series: 'dms_problem{host="a",service="namenode",unit="hdfs-namenode",kind="blocks",cause="blocks"}', values: 1x9}
      - {series: 'dms_problem{host="a",service="checkpoint",unit="last checkpoint",kind="checkpoint",cause="checkpoint"}', values: 1x9}
      - {series: 'dms_problem{host="a",service="certificate",unit="certificates",kind="certificate",cause="certificate"}', values: 1x9}
      - {series: 'dms_problem{host="a",service="backup",unit="last backup",kind="backup",cause="backup"}', values: 1x9}
      - {series: 'dms_problem{host="a",service="transfers",unit="transfers",kind="transfers",cause="transfers"}', values: 1x9}
    alert_rule_test:
      - eval_time: 1m
        alertname: ServiceDown
        exp_alerts: []
      - eval_time: 2m
        alertname: ServiceDown
        exp_alerts:
          - exp_labels: {severity: critical, host: a, service: ckan, unit: ckan-web}
            exp_annotations: {summary: "ckan-web is down on a.", cause: "{{ second }}"}
      - eval_time: 6m
        alertname: ServiceDegraded
        exp_alerts:
          - exp_labels: {severity: warning, host: a, service: collections, unit: collection x}
            exp_annotations: {summary: "collection x on a does not do all its work.", cause: "degraded"}
      - eval_time: 6m
        alertname: MissingBlocks
        exp_alerts:
          - exp_labels: {severity: critical, host: a, service: namenode, unit: hdfs-namenode}
            exp_annotations: {summary: "HDFS has files that cannot be read.", cause: "blocks"}
      - eval_time: 6m
        alertname: OldCheckpoint
        exp_alerts:
          - exp_labels: {severity: warning, host: a, service: checkpoint, unit: last checkpoint}
            exp_annotations: {summary: "The NameNode on a gets no checkpoints.", cause: "checkpoint"}
      - eval_time: 6m
        alertname: CertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, host: a, service: certificate, unit: certificates}
            exp_annotations: {summary: "A certificate that a serves needs renewing.", cause: "certificate"}
      - eval_time: 6m
        alertname: StaleBackup
        exp_alerts:
          - exp_labels: {severity: warning, host: a, service: backup, unit: last backup}
            exp_annotations: {summary: "a is not being backed up.", cause: "backup"}
      - eval_time: 6m
        alertname: TransfersFailing
        exp_alerts:
          - exp_labels: {severity: warning, host: a, service: transfers, unit: transfers}
            exp_annotations: {summary: "Standing transfers fail.", cause: "transfers"}

  - name: Silence is not taken for health
    interval: 1m
    input_series:
      - {series: 'up{job="hosts",host="gone"}', values: 0x12}
      - {series: 'up{job="hosts",host="hung"}', values: 1x12}
      - {series: 'node_time_seconds{host="hung"}', values: 0+60x12}
      - {series: 'dms_checked_timestamp_seconds{host="hung"}', values: 0x12}
      - {series: 'up{job="hosts",host="stopped"}', values: 1x12}
      - {series: 'node_time_seconds{host="stopped"}', values: 0+60x12}
      - {series: 'up{job="hosts",host="early"}', values: 1x12}
      - {series: 'node_time_seconds{host="early"}', values: 360+60x12}
      - {series: 'dms_checked_timestamp_seconds{host="early"}', values: 340+60x12}
      - {series: 'alertmanager_notifications_failed_total{integration="email"}', values: 0+1x12}
      - {series: 'alertmanager_notifications_failed_total{integration="webhook"}', values: 3x12}
    alert_rule_test:
      - eval_time: 10m
        alertname: HostDown
        exp_alerts:
          - exp_labels: {severity: critical, host: gone}
            exp_annotations: {summary: "gone does not answer.", cause: "The host is down, or its prometheus-node-exporter is."}
      - eval_time: 10m
        alertname: HealthUnknown
        exp_alerts:
          - exp_labels: {severity: critical, host: hung}
            exp_annotations: {summary: "The services on hung are not being checked.", cause: "dms-health has stopped, or hangs."}
          - exp_labels: {severity: critical, host: stopped}
            exp_annotations: {summary: "The services on stopped are not being checked.", cause: "dms-health has stopped, or hangs."}
      - eval_time: 10m
        alertname: ClockWrong
        exp_alerts:
          - exp_labels: {severity: warning, host: early}
            exp_annotations: {summary: "The clock of early differs from the monitoring host's.", cause: "It is 6m 0s off, and Kerberos allows five minutes."}
      - eval_time: 10m
        alertname: AlertsNotDelivered
        exp_alerts:
          - exp_labels: {severity: warning, integration: email}
            exp_annotations: {summary: "Alerts do not get out by email.", cause: "dmsctl logs prometheus-alertmanager has the receiver's answer."}

  - name: A disk alerts when it is nearly full, or soon will be
    interval: 1m
    input_series:
      - {series: 'node_filesystem_avail_bytes{host="full",mountpoint="/srv/dms"}', values: 50x60}
      - {series: 'node_filesystem_free_bytes{host="full",mountpoint="/srv/dms"}', values: 50x60}
      - {series: 'node_filesystem_size_bytes{host="full",mountpoint="/srv/dms"}', values: 1000x60}
      - {series: 'node_filesystem_avail_bytes{host="filling",mountpoint="/srv/dms"}', values: 260-1x60}
      - {series: 'node_filesystem_free_bytes{host="filling",mountpoint="/srv/dms"}', values: 260-1x60}
      - {series: 'node_filesystem_size_bytes{host="filling",mountpoint="/srv/dms"}', values: 1000x60}
      - {series: 'node_filesystem_avail_bytes{host="steady",mountpoint="/srv/dms"}', values: 200x60}
      - {series: 'node_filesystem_free_bytes{host="steady",mountpoint="/srv/dms"}', values: 200x60}
      - {series: 'node_filesystem_size_bytes{host="steady",mountpoint="/srv/dms"}', values: 1000x60}
      - {series: 'node_filesystem_avail_bytes{host="roomy",mountpoint="/srv/dms"}', values: 900-1x60}
      - {series: 'node_filesystem_free_bytes{host="roomy",mountpoint="/srv/dms"}', values: 900-1x60}
      - {series: 'node_filesystem_size_bytes{host="roomy",mountpoint="/srv/dms"}', values: 1000x60}
    alert_rule_test:
      - eval_time: 60m
        alertname: DiskFilling
        exp_alerts:
          - exp_labels: {severity: warning, host: full, mountpoint: /srv/dms}
            exp_annotations: {summary: "/srv/dms on full is filling up.", cause: "5% is free."}
          - exp_labels: {severity: warning, host: filling, mountpoint: /srv/dms}
            exp_annotations: {summary: "/srv/dms on filling is filling up.", cause: "20% is free, and that lasts less than a day at this rate."}
