---
# A host reports what `dmsctl status` would say as dms_problem. Its cause is not among an alert's labels, since the
# alert would begin anew each time that the wording changes.
groups:
  - name: platform
    rules:
      - alert: HostDown
        expr: max by (host) (up{job="hosts"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} does not answer."
          cause: The host is down, or its prometheus-node-exporter is.

      - alert: ServiceDown
        expr: max by (host, service, unit) (dms_problem{kind="down"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.unit }} is down on {{ $labels.host }}."
          cause: &cause >-
            {{ range printf "dms_problem{host=%q,service=%q,unit=%q}" $labels.host $labels.service $labels.unit
            | query }}{{ .Labels.cause }}{{ end }}

      - alert: ServiceDegraded
        expr: max by (host, service, unit) (dms_problem{kind="degraded"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.unit }} on {{ $labels.host }} does not do all its work."
          cause: *cause

      - alert: HealthUnknown
        expr: >-
          max by (host) (up{job="hosts"}) == 1
          unless on (host) node_time_seconds - dms_checked_timestamp_seconds < 300
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The services on {{ $labels.host }} are not being checked."
          cause: dms-health has stopped, or hangs.

      # As df counts: the services cannot use what is set aside for root.
      - record: dms:disk_free:ratio
        expr: >-
          min by (host, mountpoint) (
            node_filesystem_avail_bytes{mountpoint=~"/|/srv/dms"}
            / (node_filesystem_size_bytes - node_filesystem_free_bytes + node_filesystem_avail_bytes)
          )

      - alert: DiskFilling
        expr: >-
          dms:disk_free:ratio < 0.1
          or dms:disk_free:ratio < 0.3
          and on (host, mountpoint) predict_linear(node_filesystem_avail_bytes[6h], 86400) < 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mountpoint }} on {{ $labels.host }} is filling up."
          cause: >-
            {{ humanizePercentage $value }} is free{{ if ge $value 0.1 }}, and that lasts less than a day at this
            rate{{ end }}.

      - alert: MissingBlocks
        expr: max by (host, service, unit) (dms_problem{kind="blocks"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: HDFS has files that cannot be read.
          cause: *cause

      - alert: OldCheckpoint
        expr: max by (host, service, unit) (dms_problem{kind="checkpoint"})
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The NameNode on {{ $labels.host }} gets no checkpoints."
          cause: *cause

      - alert: CertificateExpiring
        expr: max by (host, service, unit) (dms_problem{kind="certificate"})
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A certificate that {{ $labels.host }} serves needs renewing."
          cause: *cause

      - alert: StaleBackup
        expr: max by (host, service, unit) (dms_problem{kind="backup"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} is not being backed up."
          cause: *cause

      - alert: TransfersFailing
        expr: max by (host, service, unit) (dms_problem{kind="transfers"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Standing transfers fail.
          cause: *cause

      - alert: ClockWrong
        expr: max by (host) (abs(node_time_seconds - timestamp(node_time_seconds))) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.host }} differs from the monitoring host's."
          cause: It is {{ humanizeDuration $value }} off, and Kerberos allows five minutes.

      - alert: AlertsNotDelivered
        expr: sum by (integration) (increase(alertmanager_notifications_failed_total[15m])) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Alerts do not get out by {{ $labels.integration }}.
          cause: dmsctl logs prometheus-alertmanager has the receiver's answer.

      - alert: Heartbeat
        expr: vector(1)
        annotations:
          summary: Monitoring works. This is sent all the time, so that its absence can be noticed.
