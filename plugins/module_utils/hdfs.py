"""What HDFS's daemons say about themselves."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from .clients import curl, ticket
from .process import Refusal, run
from .webhdfs import KEYTAB

_SILENT_SECONDS = 30  # the NameNode itself waits over ten minutes before it calls a DataNode dead


class Daemon:
    def __init__(self, url: str, principal: str, keytab: str = KEYTAB) -> None:
        self.url, self.principal, self.keytab = url, principal, keytab

    def ask(self, path: str) -> Any:
        with ticket(self.principal, self.keytab) as credentials:
            return json.loads(curl(self.url + path, "--negotiate", "--user", ":", env=credentials))

    def bean(self, service: str) -> dict[str, Any]:
        beans = self.ask(f"/jmx?qry=Hadoop:service={service},name={service}Info")["beans"]
        if not beans:
            raise Refusal(f"The {service} is still starting.")
        return dict(beans[0])

    def exclude(self, file: Path, addresses: set[str]) -> None:
        """A removed node must stay on this list, and by an address that needs no resolving.

        The NameNode believes in it for ten more minutes. Were it let back in, its blocks would count as
        surplus copies, and the NameNode would delete the real ones.
        """
        draft = file.with_suffix(".new")
        draft.write_text("".join(f"{address}\n" for address in sorted(addresses)))
        draft.replace(file)
        self.administer("-refreshNodes")

    def administer(self, *arguments: str) -> None:
        with ticket(self.principal, self.keytab) as credentials:
            run("hdfs", "dfsadmin", *arguments, env=credentials)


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


def cluster_problem(namenode: dict[str, Any], datanodes: list[str]) -> str | None:
    live = {name for name, node in live_nodes(namenode).items() if node["lastContact"] < _SILENT_SECONDS}
    problems = []
    if missing := [name for name in datanodes if name not in live]:
        count = f"{len(datanodes) - len(missing)} of {len(datanodes)}"
        problems.append(f"{count} DataNodes are live. The NameNode does not hear from {', '.join(missing)}.")
    if namenode["Safemode"]:
        problems.append(" ".join(namenode["Safemode"].split()))
    return " ".join(problems) or None


def draining(namenode: dict[str, Any], datanodes: list[str]) -> dict[str, str]:
    """Return the addresses of the named DataNodes that take no writes."""
    nodes = live_nodes(namenode).items()
    return {name: node["address"] for name, node in nodes if name in datanodes and node["adminState"] != "In Service"}
