"""HDFS after its names or its blocks were lost."""

from __future__ import annotations

import time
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
  url: {description: The NameNode's HTTPS address., required: true}
  principal: {description: The NameNode's principal., required: true}
  datanodes: {description: The names that must be live., type: list, elements: str, required: true}
  timeout: {description: Seconds to wait., type: int, required: true}
"""

_ARGUMENTS = {
    **{name: {"required": True} for name in ("url", "principal")},
    "datanodes": {"type": "list", "elements": "str", "required": True},
    "timeout": {"type": "int", "required": True},
}
_FOR_GOOD = ("needs additional", "generation stamps in future")  # in the NameNode's reason for its safe mode


def recover(host: Host) -> dict[str, Any]:
    if host.check or not (under_way := progress.read()):
        return {}
    may_force = under_way["old_namespace"] or "hdfs-files" in under_way["stores"]
    namenode, datanodes = Daemon(host.params["url"], host.params["principal"]), host.params["datanodes"]
    deadline = time.monotonic() + host.params["timeout"]
    while problem := cluster_problem(info := namenode.bean("NameNode"), datanodes):
        reported = {name for name, node in live_nodes(info).items() if node["lastBlockReport"] >= 0}
        if may_force and reported >= {*datanodes} and any(reason in info["Safemode"] for reason in _FOR_GOOD):
            host.change("safe mode", "end")
            namenode.administer("-safemode", "forceExit")
        elif time.monotonic() > deadline:
            advice = "`dmsctl logs datanode` shows why. For blocks that are gone: dmsctl restore --service hdfs"
            raise Refusal(f"HDFS is not ready. {problem}\n  {advice}")
        time.sleep(0.5)
    return {"broken": broken_files(host.params["principal"])[:1000] if info["TotalBlocks"] else []}


if __name__ == "__main__":
    execute(recover, _ARGUMENTS)
