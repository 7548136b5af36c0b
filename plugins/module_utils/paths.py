"""Where a host keeps what is the platform's."""

from pathlib import Path

DATA_ROOT = Path("/srv/dms")
BACKUP_HOME = DATA_ROOT / "backup"
BACKUP_SETTINGS = Path("/etc/dms/backup/settings.json")
RESTORING = DATA_ROOT / "restoring"
"""It is there from before a restore changes any data until all of it is back."""
