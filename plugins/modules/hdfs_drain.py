"""Moving blocks off DataNodes that have left the file."""

from __future__ import annotations

import time
from pathlib import Path

from ..module_utils.clients import ticket
from ..module_utils.hdfs import KEYTAB, Daemon, nodes
from ..module_utils.host import Host, Refusal, execute, run

DOCUMENTATION = """
module: hdfs_drain
short_description: Decommission DataNodes, and wait until their blocks are safe elsewhere
description: On a timeout the nodes keep their data, and the copying goes on.
options:
  url: {description: The NameNode's HTTPS address., required: true}
  principal: {description: The NameNode's principal., required: true}
  exclude_file: {description: The value of dfs.hosts.exclude., required: true}
  datanodes: {description: The names to drain. With none, the list is cleared., type: list, elements: str}
  timeout: {description: Seconds to wait., type: int, required: true}
"""

_ARGUMENTS = {
    "url": {"required": True},
    "principal": {"required": True},
    "exclude_file": {"required": True},
    "datanodes": {"type": "list", "elements": "str", "default": []},
    "timeout": {"type": "int", "required": True},
}


def drain(host: Host) -> None:
    leaving, excluded = host.params["datanodes"], Path(host.params["exclude_file"])
    for name in leaving:
        host.change(f"DataNode {name}", "drain")
    if host.check or not (leaving or excluded.read_text()):
        return
    excluded.write_text("".join(f"{name}\n" for name in leaving))
    with ticket(host.params["principal"], KEYTAB) as credentials:
        run("hdfs", "dfsadmin", "-refreshNodes", env=credentials)

    namenode = Daemon(host.params["url"], host.params["principal"])
    deadline = time.monotonic() + host.params["timeout"]
    while True:
        info = namenode.bean("NameNode")
        busy = sorted(nodes(info, "DecomNodes").keys() & set(leaving))
        if not busy:
            break
        if time.monotonic() > deadline:
            raise Refusal(
                f"{', '.join(busy)} still holds blocks that are not safe elsewhere, so nothing was removed.\n"
                "  Copying goes on; run prune again later. It cannot end while a file asks for more copies than "
                "there will be DataNodes: lower those with `hdfs dfs -setrep`."
            )
        time.sleep(1)
    if leaving and (info["NumberOfMissingBlocks"] or info["Safemode"]):
        raise Refusal("HDFS misses blocks, which these DataNodes may hold, so nothing was removed.\n  Start them.")


if __name__ == "__main__":
    execute(drain, _ARGUMENTS)
