"""A unit that is ready again may have left its cluster weaker than it was. The next restart waits for that too."""

from __future__ import annotations

import socket
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .hdfs import NONE_ACTIVE, Daemon, active, answering, heard_from, silent_journals
from .hdfs_health import links_of
from .process import FAILURES, wait_for

Probe = dict[str, Any]
Strain = dict[str, int]
"""For each weakness, a number that must not be higher after a restart than before."""


def _leader(probe: Probe, namenodes: list[str]) -> Strain:
    return {NONE_ACTIVE: not any(answering(namenodes, probe["principal"]).values())}


def _namenode(probe: Probe, namenodes: list[str]) -> Strain:
    info = Daemon(probe["url"], probe["principal"]).bean("NameNode")
    waits = bool(info["Safemode"]) or not heard_from(info)
    return {"The NameNode still waits for the DataNodes' blocks.": waits, **_leader(probe, namenodes)}


def _datanode(probe: Probe, namenodes: list[str]) -> Strain:
    counts = active(namenodes, probe["principal"], patience=0).bean("NameNode", "FSNamesystem")
    return {
        "Blocks that were written meanwhile have one copy.": counts["HighestPriorityLowRedundancyReplicatedBlocks"],
        "It has not registered with each NameNode.": -sum(links_of(Daemon(probe["url"], probe["principal"]))),
    }


def _silent_journals(probe: Probe, namenodes: list[str]) -> set[str]:
    """Only a new segment of the log lets a JournalNode back in, or shows that an idle one is out."""
    (namenode := active(namenodes, probe["principal"], patience=0)).administer("-rollEdits")
    return set(silent_journals(namenode.bean("NameNode")))


def _journalnode(probe: Probe, namenodes: list[str]) -> Strain:
    return {"The NameNode does not write to it.": len(_silent_journals(probe, namenodes))}


_STRAINS: dict[str, Callable[[Probe, list[str]], Strain]] = {
    "datanode": _datanode,
    "failover": _leader,
    "journalnode": _journalnode,
    "namenode": _namenode,
}


def before_downtime(name: str, probe: Probe | None, namenodes: list[str], timeout: int) -> Strain:
    """What cannot be measured now is not waited for afterwards, since the restart may be what mends it."""
    strain: Strain = {}
    if probe and probe["kind"] in _STRAINS:
        with suppress(*FAILURES):
            strain = _STRAINS[probe["kind"]](probe, namenodes)
    if probe and probe["kind"] == "journalnode" and any(strain.values()):
        own = socket.gethostbyname(probe["principal"].partition("/")[2])
        advice = f"A NameNode stops when it loses most of them, so {name} was left running."
        wait_for(lambda: ", ".join(_silent_journals(probe, namenodes) - {own}), timeout, "Another JournalNode", advice)
    return strain


def after_downtime(name: str, probe: Probe | None, namenodes: list[str], timeout: int, before: Strain | None) -> None:
    """With None, nobody knows how it was, and no weakness may be left."""
    if probe and probe["kind"] in _STRAINS and before != {}:
        now, limit = _STRAINS[probe["kind"]], Counter(before)

        def weaknesses() -> str:
            return " ".join(key for key, n in now(probe, namenodes).items() if n > limit[key])

        wait_for(weaknesses, timeout, name, guards=True)
