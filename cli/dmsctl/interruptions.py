"""Which restarts a client would notice."""

from collections.abc import Iterable, Mapping

from dmsctl.model.topology import Topology
from dmsctl.services import TABLE

_PARTS = {unit: part for part, row in TABLE.items() for unit in row.units}
_REASONS = {"datanode": ", since each block has one copy", "namenode": ", since HDFS has no failover"}


def interrupted(topology: Topology, changes: Iterable[Mapping[str, str]]) -> list[str]:
    hosts: dict[str, dict[str, None]] = {}
    for change in changes:
        part = _PARTS.get(change["resource"])
        if part and change["action"] in ("restart", "stop") and _is_noticed(topology, part):
            hosts.setdefault(part, {})[change["host"]] = None
    return [
        f"Requests to {part} on {', '.join(names)} wait or fail while it restarts{_REASONS.get(part, '')}."
        for part, names in hosts.items()
    ]


def _is_noticed(topology: Topology, part: str) -> bool:
    copies = topology.replication if part == "datanode" else len(topology.running(part))
    return not (TABLE[part].unnoticed or (TABLE[part].redundant and copies > 1))
