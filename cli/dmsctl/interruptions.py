"""Which restarts a client would notice."""

from collections.abc import Iterable, Mapping
from typing import Any

from dmsctl.model.topology import Topology
from dmsctl.services import TABLE

_PARTS = {unit: part for part, row in TABLE.items() for unit in row.units}
_REASONS = {"datanode": ", since each block has one copy", "namenode": ", since HDFS has no failover"}


def interrupted(topology: Topology, changes: Iterable[Mapping[str, str]]) -> list[str]:
    hosts: dict[str, dict[str, None]] = {}
    for change in changes:
        for part in _taken_away(topology, change):
            if _is_noticed(topology, part):
                hosts.setdefault(part, {})[change["host"]] = None
    return [
        f"Requests to {part} on {', '.join(names)} wait or fail while it restarts{_REASONS.get(part, '')}."
        for part, names in hosts.items()
    ]


def weakened(changes: Iterable[Mapping[str, str]], rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Of `status`'s rows, name the broken units that would have to stand in for one that restarts."""
    restarts = {(change["host"], change["resource"]) for change in changes}
    units = {unit for _, unit in restarts if TABLE[_PARTS[unit]].redundant}
    return [
        f"{row['unit']} on {row['host']} is not healthy, so clients may notice when it restarts on other hosts."
        for row in rows
        if row["unit"] in units and not row["healthy"] and (row["host"], row["unit"]) not in restarts
    ]


def _taken_away(topology: Topology, change: Mapping[str, str]) -> list[str]:
    if change["action"] == "resize":
        return [part for part in topology.hosts[change["host"]].parts if TABLE[part].units]
    part = _PARTS.get(change["resource"])
    return [part] if part and change["action"] in ("restart", "stop") else []


def _is_noticed(topology: Topology, part: str) -> bool:
    copies = topology.replication if part == "datanode" else len(topology.running(part))
    return not (TABLE[part].unnoticed or (TABLE[part].redundant and copies > 1))
