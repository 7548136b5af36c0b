"""The institution's people whose accounts are open, as this host last heard of them."""

from __future__ import annotations

import json
from functools import lru_cache
from pathlib import Path

FILE = Path("/etc/dms/roster/people.json")
POLICY = "dms-institution"
"""In the KDC, it tells them from the other principals."""


def version() -> tuple[int, int] | None:
    return ((status := FILE.stat()).st_ino, status.st_mtime_ns) if FILE.exists() else None


def roles() -> dict[str, dict[str, str]]:
    """Return each one's role by organization."""
    return _as_of(version())


@lru_cache(maxsize=1)
def _as_of(version: tuple[int, int] | None) -> dict[str, dict[str, str]]:
    return dict(json.loads(FILE.read_bytes())) if version else {}
