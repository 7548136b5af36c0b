"""Moving blocks off DataNodes that have left the file."""

from __future__ import annotations

import time
from pathlib import Path

from ..module_utils.hdfs import Daemon, excluded, live_nodes
from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal

DOCUMENTATION = """
module: hdfs_drain
short_description: Decommission DataNodes, and wait until their blocks are safe elsewhere
description: On a timeout the nodes keep their data, and the copying goes on.
options:
  url: {description: The NameNode's HTTPS address., required: true}
  principal: {description: The NameNode's principal., required: true}
  exclude_file: {description: The value of dfs.hosts.exclude., required: true}
  addresses: {description: The DataNodes to drain., type: list, elements: str, required: true}
  timeout: {description: Seconds to wait., type: int, required: true}
"""

_ARGUMENTS = {
    "url": {"required": True},
    "principal": {"required": True},
    "exclude_file": {"required": True},
    "addresses": {"type": "list", "elements": "str", "required": True},
    "timeout": {"type": "int", "required": True},
}


def drain(host: Host) -> None:
    leaving, exclude_file = set(host.params["addresses"]), Path(host.params["exclude_file"])
    if not (leaving and host.change(f"DataNodes at {', '.join(sorted(leaving))}", "drain")):
        return
    namenode = Daemon(host.params["url"], host.params["principal"])
    namenode.exclude(exclude_file, excluded(exclude_file) | leaving)
    deadline = time.monotonic() + host.params["timeout"]
    while True:
        nodes = live_nodes(info := namenode.bean("NameNode")).items()
        busy = [name for name, node in nodes if node["address"] in leaving and node["adminState"] != "Decommissioned"]
        if not busy:
            break
        if time.monotonic() > deadline:
            raise Refusal(
                f"{', '.join(busy)} still holds blocks that are not safe elsewhere, so nothing was removed.\n"
                "  Copying goes on; run prune again later. It cannot end while a file asks for more copies than "
                "there will be DataNodes: lower those with `hdfs dfs -setrep`."
            )
        time.sleep(1)
    if info["NumberOfMissingBlocks"] or info["Safemode"]:
        raise Refusal("HDFS misses blocks, which these DataNodes may hold, so nothing was removed.\n  Start them.")


if __name__ == "__main__":
    execute(drain, _ARGUMENTS)
