"""Where the installed Ansible collection is."""

from pathlib import Path

COLLECTION = Path(__file__).parent.parent / "ansible_collections" / "dms" / "platform"
