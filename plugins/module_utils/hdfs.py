"""What HDFS's daemons say about themselves."""

from __future__ import annotations

import json
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .clients import curl, ticket
from .process import Refusal, run
from .webhdfs import FAILOVER_TIME, KEYTAB, NEGOTIATE, RPC_PORT, impatience

NONE_ACTIVE = "No NameNode is active. `dmsctl logs hdfs-failover` shows why."
_SILENT_SECONDS = 30  # the NameNode itself waits over ten minutes before it calls a DataNode dead


class Daemon:
    def __init__(self, url: str, principal: str, keytab: str = KEYTAB) -> None:
        self.url, self.principal, self.keytab = url, principal, keytab

    def ask(self, path: str, options: tuple[str, ...] = ()) -> Any:
        with ticket(self.principal, self.keytab) as credentials:
            return json.loads(curl(self.url + path, *NEGOTIATE, *options, env=credentials))

    def bean(self, service: str, name: str = "", options: tuple[str, ...] = ()) -> dict[str, Any]:
        beans = self.ask(f"/jmx?qry=Hadoop:service={service},name={name or f'{service}Info'}", options)["beans"]
        if not beans:
            raise Refusal(f"The {service} is still starting.")
        return dict(beans[0])

    def is_active(self, options: tuple[str, ...] = ()) -> bool:
        return bool(self.bean("NameNode", "NameNodeStatus", options)["State"] == "active")

    def exclude(self, file: Path, addresses: set[str]) -> None:
        """A removed node must stay on this list, and by an address that needs no resolving.

        The NameNode believes in it for ten more minutes. Were it let back in, its blocks would count as
        surplus copies, and the NameNode would delete the real ones.
        """
        draft = file.with_suffix(".new")
        draft.write_text("".join(f"{address}\n" for address in sorted(addresses)))
        draft.replace(file)
        self.administer("-refreshNodes")

    def administer(self, *arguments: str) -> str:
        """Only this NameNode: dfsadmin would also ask the other one, and fail if that is away."""
        address = f"hdfs://{urlsplit(self.url).hostname}:{RPC_PORT}"
        with ticket(self.principal, self.keytab) as credentials:
            return run("hdfs", "dfsadmin", "-fs", address, *arguments, env=credentials).stdout


def answering(namenodes: list[str], principal: str) -> dict[Daemon, bool]:
    """Return the NameNodes that answer, and whether each is active."""
    found = {}
    for daemon in (Daemon(url, principal) for url in namenodes):
        with suppress(Refusal):
            found[daemon] = daemon.is_active(impatience(namenodes))
    return found


def active(namenodes: list[str], principal: str, patience: int = FAILOVER_TIME) -> Daemon:
    if len(namenodes) == 1:
        return Daemon(namenodes[0], principal)
    deadline = time.monotonic() + patience
    while not (found := [daemon for daemon, is_active in answering(namenodes, principal).items() if is_active]):
        if time.monotonic() >= deadline:
            raise Refusal(NONE_ACTIVE)
        time.sleep(0.5)
    return found[0]


def broken_files(principal: str) -> list[str]:
    """Return the files that have a block with no good copy."""
    with ticket(principal, KEYTAB) as credentials:
        done = run("hdfs", "fsck", "/", env=credentials, check=False)
    if "The filesystem under path" not in done.stdout:
        raise Refusal(f"hdfs fsck failed: {done.stderr.strip()[-500:]}")
    return sorted({*re.findall(r"(?m)^(/.*): (?:MISSING \d+ blocks|CORRUPT blockpool)", done.stdout)})


def excluded(file: Path) -> set[str]:
    return set(file.read_text().split()) if file.exists() else set()


def live_nodes(namenode: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        name.partition(":")[0]: {**node, "address": node["xferaddr"].partition(":")[0]}
        for name, node in json.loads(namenode["LiveNodes"]).items()
    }


def heard_from(namenode: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: node for name, node in live_nodes(namenode).items() if node["lastContact"] < _SILENT_SECONDS}


def cluster_problem(namenode: dict[str, Any], datanodes: list[str]) -> str | None:
    live, problems = heard_from(namenode), []
    if missing := [name for name in datanodes if name not in live]:
        count = f"{len(datanodes) - len(missing)} of {len(datanodes)}"
        problems.append(f"{count} DataNodes are live. The NameNode does not hear from {', '.join(missing)}.")
    if namenode["Safemode"]:
        problems.append(" ".join(namenode["Safemode"].split()))
    return " ".join(problems) or None


def draining(namenode: dict[str, Any], datanodes: list[str]) -> dict[str, str]:
    """Return the addresses of the named DataNodes that take no writes."""
    nodes = heard_from(namenode).items()
    return {name: node["address"] for name, node in nodes if name in datanodes and node["adminState"] != "In Service"}


def silent_journals(namenode: dict[str, Any]) -> list[str]:
    """Return those that have missed a write. They get no more until the next segment of the log begins."""
    streams = ", ".join(journal["stream"] for journal in json.loads(namenode["NameJournalStatus"]))
    return [report.partition(":")[0] for report in streams.split(", ") if "will try to re-sync" in report]
