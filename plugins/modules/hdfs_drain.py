"""Moving blocks off DataNodes that have left the file, and letting in those that are back."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..module_utils.hdfs import Daemon, active, draining, excluded, heard_from, live_nodes
from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal

DOCUMENTATION = """
module: hdfs_drain
short_description: Decommission DataNodes, and say how far their blocks are from being safe elsewhere
description: Each NameNode has its own list, so it runs on each. The nodes keep their data.
options:
  url: {description: This NameNode's HTTPS address., required: true}
  namenodes: {description: Those of all., type: list, elements: str, required: true}
  principal: {description: This NameNode's principal., required: true}
  exclude_file: {description: The value of dfs.hosts.exclude., required: true}
  addresses: {description: The DataNodes to drain., type: list, elements: str, required: true}
  datanodes: {description: The names of those that stay., type: list, elements: str, required: true}
  deleting: {description: They are about to be deleted., type: bool}
"""

_ARGUMENTS = {
    **{name: {"required": True} for name in ("url", "principal", "exclude_file")},
    **{name: {"type": "list", "elements": "str", "required": True} for name in ("namenodes", "addresses", "datanodes")},
    "deleting": {"type": "bool"},
}


def drain(host: Host) -> dict[str, Any]:
    params, exclude_file = host.params, Path(host.params["exclude_file"])
    leaving, namenode = set(params["addresses"]), Daemon(params["url"], params["principal"])
    try:
        back = draining(namenode.bean("NameNode"), params["datanodes"])
        info = (leader := active(params["namenodes"], params["principal"])).bean("NameNode")
    except Refusal:
        if not host.check:
            raise
        if leaving - excluded(exclude_file):  # HDFS is stopped
            host.change(_named(leaving), "drain")
        return {}
    nodes = {name: node for name, node in live_nodes(info).items() if node["address"] in leaving}
    busy = {name: node for name, node in nodes.items() if node["adminState"] != "Decommissioned"}
    wanted = excluded(exclude_file) - {*back.values()} | leaving
    if leaving - excluded(exclude_file):
        _refuse_without_room(leader, info, busy, params["datanodes"])
    if back:
        host.change(f"DataNode {', '.join(back)}", "readmit")
    if busy or leaving - excluded(exclude_file):
        host.change(_named(leaving), "drain")
    if host.check:
        return {}
    own_view = live_nodes(namenode.bean("NameNode")).values()
    unheeded = any(node["address"] in leaving and node["adminState"] == "In Service" for node in own_view)
    if back or unheeded or wanted != excluded(exclude_file):
        namenode.exclude(exclude_file, wanted)
    if busy:
        return _progress(info, busy)
    if leaving and params["deleting"] and (info["NumberOfMissingBlocks"] or info["Safemode"]):
        raise Refusal("HDFS misses blocks, which these DataNodes may hold, so nothing was removed.\n  Start them.")
    return {}


def _named(addresses: set[str]) -> str:
    return f"DataNodes at {', '.join(sorted(addresses))}"


def _refuse_without_room(namenode: Daemon, info: dict[str, Any], busy: dict[str, Any], datanodes: list[str]) -> None:
    staying = [node for name, node in heard_from(info).items() if name in datanodes]
    needed, free = sum(node["used"] for node in busy.values()), sum(node["remaining"] for node in staying)
    if needed <= free or len(staying) < len(datanodes):  # in a plan, the others may be still to be made
        return
    # No DataNode takes a second copy of a block.
    length = namenode.ask("/webhdfs/v1/?op=GETCONTENTSUMMARY")["ContentSummary"]["length"]
    if (needed := min(needed, length * len(staying) - sum(node["used"] for node in staying))) > free:
        raise Refusal(
            f"{', '.join(busy)} has {needed >> 20:,} MB to hand over, and the other DataNodes have {free >> 20:,} MB "
            "free, so nothing was drained.\n  Put it back in the file, give the others larger volumes, or delete files."
        )


def _progress(info: dict[str, Any], busy: dict[str, Any]) -> dict[str, str]:
    left = {name.partition(":")[0]: n["underReplicatedBlocks"] for name, n in json.loads(info["DecomNodes"]).items()}
    return {
        "progress": ", ".join(
            f"{name} has {left.get(name) or node['numBlocks']:,} of {node['numBlocks']:,} blocks to hand over"
            for name, node in busy.items()
        ),
        "overdue": (
            f"{', '.join(busy)} still holds blocks that are not safe elsewhere, so nothing was removed.\n"
            "  Copying goes on; run this again later. It cannot end while a file asks for more copies than "
            "there will be DataNodes: lower those with `hdfs dfs -setrep`."
        ),
    }


if __name__ == "__main__":
    execute(drain, _ARGUMENTS)
