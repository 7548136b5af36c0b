---
- name: Say what to back up, and where
  tags: backup
  vars:
    backup_files:
      /etc/dms/backup/settings.json: {content: "{{ lookup('dms.platform.view', 'backup') }}", secret: true}
      /srv/dms/backup/turn: {content: ""}
    backup_leaders_files:
      /etc/dms/backup/folder.tar.gz.vault:
        content: "{{ (lookup('dms.platform.view', 'backup_folder') | from_json).backup_folder }}"
        secret: true
  dms.platform.service:
    name: backup
    directories:
      /srv/dms/backup: {mode: "0700"}
      /var/cache/dms-backup: {mode: "0700"}
    files: "{{ backup_files | combine(backup_leaders_files if inventory_hostname == dms.backup.leader else {}) }}"
