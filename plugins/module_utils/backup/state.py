"""How this host's backups have gone."""

from __future__ import annotations

import json
import time
from typing import Any

from ..collection import write_whole
from ..paths import BACKUP_HOME, BACKUP_SETTINGS

FOLDER = BACKUP_SETTINGS.with_name("folder.tar.gz.vault")
TURN = BACKUP_HOME / "turn"
"""Locked by the run that backs up. It is never written, so its date is when backups were set up."""
CONTINUED = BACKUP_HOME / "continued"
"""Has a file for each store whose data is what the repository's backups are of."""

_LAST = BACKUP_HOME / "last.json"


def settings() -> dict[str, Any]:
    return dict(json.loads(BACKUP_SETTINGS.read_bytes())["backup"])


def last() -> dict[str, Any]:
    return dict(json.loads(_LAST.read_bytes())) if _LAST.exists() else {}


def note(**news: Any) -> None:
    write_whole(_LAST, json.dumps({**last(), **news}))


def note_continued(store: str) -> None:
    BACKUP_HOME.mkdir(mode=0o700, exist_ok=True)
    CONTINUED.mkdir(exist_ok=True)
    (CONTINUED / store).touch()


def problem() -> str | None:
    if not (BACKUP_SETTINGS.exists() and TURN.exists()):
        return "It is not installed."
    if failure := last().get("failure"):
        return f"The last backup failed. {failure}"
    succeeded = last().get("succeeded")
    if time.time() - (succeeded or TURN.stat().st_mtime) < 2 * settings()["every"]:
        return None
    if not succeeded:
        return "There is no backup of this host yet."
    return f"The last backup is stale: it is from {time.strftime('%F %R UTC', time.gmtime(succeeded))}."
