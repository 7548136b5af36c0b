"""Comparing what an API shows with what we asked of it."""

from __future__ import annotations

from typing import Any


def covers(found: Any, wanted: Any) -> bool:
    """Say whether all that we ask for is there. A server adds keys of its own, and keeps no order."""
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(covers(found.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list):
        found = found or []
        return len(found) == len(wanted) and all(any(covers(item, value) for item in found) for value in wanted)
    return bool(found == wanted)
