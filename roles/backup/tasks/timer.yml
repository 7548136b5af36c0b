---
- name: Back up when it is due
  tags: backup
  dms.platform.service:
    name: backup-timer
    files: "{{ 'plugins/module_utils/backup/timer.py' | dms.platform.host_program('backup') }}"
    units:
      dms-backup:
        description: Backups
        service:
          WorkingDirectory: /usr/local/lib/dms/backup
          ExecStart: [/usr/bin/python3, -Bum, dms.plugins.module_utils.backup.timer, "{{ inventory_hostname }}"]
          Environment: {LC_ALL: C.UTF-8}
          Nice: 10
          RuntimeDirectory: dms-backup
          RuntimeDirectoryMode: "0700"
          ReadWritePaths: ["{{ dms.data_root }}", /var/cache/dms-backup]
          # It reads every service's files, links them with their owners, and runs and stops PostgreSQL's dumps.
          CapabilityBoundingSet: CAP_DAC_OVERRIDE CAP_CHOWN CAP_FOWNER CAP_FSETID CAP_SETUID CAP_SETGID CAP_KILL
