"""HDFS after its names or its blocks were lost."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..module_utils.backup import progress
from ..module_utils.hdfs import Daemon, broken_files, cluster_problem, live_nodes
from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal

DOCUMENTATION = """
module: hdfs_recovery
short_description: End a safe mode that could never end by itself, and list the files that have lost blocks
description: It ends safe mode only in a restore of HDFS, and only when every DataNode has reported all that it has.
options:
  namenodes: {description: Their HTTPS addresses., type: list, elements: str, required: true}
  principal: {description: The NameNode's principal., required: true}
  datanodes: {description: The names that must be live., type: list, elements: str, required: true}
  timeout: {description: Seconds to wait., type: int, required: true}
"""

_ARGUMENTS = {
    "namenodes": {"type": "list", "elements": "str", "required": True},
    "principal": {"required": True},
    "datanodes": {"type": "list", "elements": "str", "required": True},
    "timeout": {"type": "int", "required": True},
}
_DATANODE_RPC = 9867
_HEARTBEAT = 4  # seconds
_FOR_GOOD = ("needs additional", "generation stamps in future")  # in the NameNode's reason for its safe mode


def recover(host: Host) -> dict[str, Any]:
    if host.check or not (under_way := progress.read()):
        return {}
    namenode, datanodes = Daemon(host.params["namenodes"][0], host.params["principal"]), host.params["datanodes"]
    may_force = under_way["old_namespace"] or "hdfs-files" in under_way["stores"]

    def obstacle() -> str | None:
        info = namenode.bean("NameNode")
        reported = {name for name, node in live_nodes(info).items() if node["lastBlockReport"] >= 0}
        if may_force and reported >= {*datanodes} and any(reason in info["Safemode"] for reason in _FOR_GOOD):
            host.change("safe mode", "end")
            namenode.administer("-safemode", "forceExit")
        return cluster_problem(info, datanodes)

    _wait(host, obstacle)
    if under_way["old_namespace"]:
        _drop_nameless_blocks(host, namenode, datanodes)
    has_blocks = namenode.bean("NameNode")["TotalBlocks"]
    return {"broken": broken_files(host.params["principal"])[:1000] if has_blocks else []}


def _drop_nameless_blocks(host: Host, namenode: Daemon, datanodes: list[str]) -> None:
    """An old namespace gives their numbers out again, and acts on them only in a node's second report, hours later."""

    def metric(bean: str, name: str) -> int:
        return int(namenode.ask(f"/jmx?qry=Hadoop:service=NameNode,name={bean}")["beans"][0][name])

    def reports() -> int:
        return metric("NameNodeActivity", "StorageBlockReportNumOps")

    due = reports() + len(datanodes)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: namenode.administer("-triggerBlockReport", f"{name}:{_DATANODE_RPC}"), datanodes))
    _wait(host, lambda: "Not every DataNode has reported its blocks again." if reports() < due else None)
    _wait(host, lambda: "Blocks wait to be deleted." if metric("FSNamesystemState", "PendingDeletionBlocks") else None)
    time.sleep(_HEARTBEAT)  # which takes the order to the DataNodes


def _wait(host: Host, obstacle: Callable[[], str | None]) -> None:
    deadline = time.monotonic() + host.params["timeout"]
    while problem := obstacle():
        if time.monotonic() > deadline:
            advice = "`dmsctl logs datanode` shows why. For blocks that are gone: dmsctl restore --service hdfs"
            raise Refusal(f"HDFS is not ready. {problem}\n  {advice}")
        time.sleep(0.5)


if __name__ == "__main__":
    execute(recover, _ARGUMENTS)
