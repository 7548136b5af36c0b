"""Who may reach each port from outside the platform. Host firewalls and security groups both follow this."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dmsctl.model.schema import Platform
from dmsctl.services import TABLE

EVERYBODY = ["0.0.0.0/0", "::/0"]


def allow_from(platform: Platform) -> dict[str, list[str]]:
    """Return the parts whose section says who may reach them."""
    sections = {part: getattr(platform, row.section) for part, row in TABLE.items() if row.section}
    return {part: section.allow_from for part, section in sections.items() if section.allow_from is not None}


def openings(
    parts: Iterable[str], public: bool, admins: Sequence[str], allowed: Mapping[str, Sequence[str]]
) -> list[dict[str, Any]]:
    found = []
    for part in parts:
        for ports, default in (
            (TABLE[part].ports, admins),
            (TABLE[part].public_ports, EVERYBODY if public and not TABLE[part].for_admins else admins),
        ):
            found += [_opening(port, source) for port in ports for source in allowed.get(part, default)]
    return found


def ports_of(parts: Iterable[str]) -> list[str]:
    rows = [TABLE[part] for part in parts]
    return sorted({port for row in rows for port in (*row.inner_ports, *row.ports, *row.public_ports)})


def _opening(port: str, source: str) -> dict[str, Any]:
    number, protocol = port.split("/")
    return {"source": source, "protocol": protocol, "port": int(number)}
