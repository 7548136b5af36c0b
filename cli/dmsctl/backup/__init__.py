"""The controller's side of backups and restores. The hosts' side is plugins/module_utils/backup."""
