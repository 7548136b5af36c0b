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


def differing(found: Any, wanted: dict[str, Any]) -> list[str]:
    """Name the keys that are not covered, and never their values. Of what does not exist, name none."""
    names = []
    for key, value in wanted.items() if found else ():
        if not covers(found.get(key), value):
            inner = differing(found.get(key), value) if isinstance(value, dict) else []
            names += [f"{key}.{name}" for name in inner] or [key]
    return names


def contrasted(found: dict[str, Any], wanted: dict[str, Any]) -> list[str]:
    """Like `differing`, with both values. It is for those that are no secret."""
    return [f"{key} is {found[key]}, not {value}" for key, value in wanted.items() if found[key] != value]
