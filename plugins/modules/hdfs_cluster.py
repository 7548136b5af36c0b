"""HDFS as a whole, seen from the NameNode."""

from __future__ import annotations

import posixpath
import time
from pathlib import Path
from typing import Any

from ..module_utils.hdfs import Daemon, cluster_problem, draining, excluded
from ..module_utils.host import Host, Refusal, execute

DOCUMENTATION = """
module: hdfs_cluster
short_description: Wait until every DataNode is live and safe mode has ended, then converge folders
description: It never forces safe mode off, since that turns late blocks into lost files.
options:
  url: {description: The NameNode's HTTPS address., required: true}
  principal: {description: The NameNode's principal., required: true}
  datanodes: {description: The names that must be live., type: list, elements: str, required: true}
  exclude_file: {description: The value of dfs.hosts.exclude., required: true}
  folders: {description: "By path, parents first: owner, group and permission.", type: dict, required: true}
  timeout: {description: Seconds to wait., type: int, required: true}
"""

_ARGUMENTS = {
    "url": {"required": True},
    "principal": {"required": True},
    "datanodes": {"type": "list", "elements": "str", "required": True},
    "exclude_file": {"required": True},
    "folders": {"type": "dict", "required": True},
    "timeout": {"type": "int", "required": True},
}


def converge(host: Host) -> None:
    namenode = Daemon(host.params["url"], host.params["principal"])
    if not host.check:
        _wait(namenode, host.params["datanodes"], host.params["timeout"])
    # Only now, when the node at that address is known to be alive.
    exclude_file = Path(host.params["exclude_file"])
    back = draining(_info(host, namenode), host.params["datanodes"]) if excluded(exclude_file) else {}
    if back and host.change(f"DataNode {', '.join(back)}", "readmit"):
        namenode.exclude(exclude_file, excluded(exclude_file) - {*back.values()})
    listings: dict[str, dict[str, Any]] = {}
    for path, wanted in host.params["folders"].items():
        parent, name = posixpath.split(path)
        if parent not in listings:
            listings[parent] = _list(host, namenode, parent)
        found = listings[parent].get(name)
        if found and all(found[key] == value for key, value in wanted.items()):
            continue
        if host.change(f"hdfs:{path}", "update" if found else "create"):
            namenode.webhdfs("PUT", path, "SETPERMISSION" if found else "MKDIRS", permission=wanted["permission"])
            namenode.webhdfs("PUT", path, "SETOWNER", owner=wanted["owner"], group=wanted["group"])


def _wait(namenode: Daemon, datanodes: list[str], timeout: int) -> None:
    deadline = time.monotonic() + timeout
    while problem := cluster_problem(namenode.bean("NameNode"), datanodes):
        if time.monotonic() > deadline:
            raise Refusal(
                f"HDFS is not ready after {timeout} s. {problem}\n"
                "  `dmsctl logs datanode` shows why. `hdfs fsck /` lists the files that lack blocks."
            )
        time.sleep(0.5)


def _info(host: Host, namenode: Daemon) -> dict[str, Any]:
    try:
        return namenode.bean("NameNode")
    except Refusal:
        if host.check:  # it may be stopped
            return {"LiveNodes": "{}"}
        raise


def _list(host: Host, namenode: Daemon, path: str) -> dict[str, Any]:
    try:
        entries = namenode.webhdfs("GET", path, "LISTSTATUS")["FileStatuses"]["FileStatus"]
    except (Refusal, FileNotFoundError):
        if host.check:  # HDFS, or this folder, is still to be made
            return {}
        raise
    return {entry["pathSuffix"]: entry for entry in entries}


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
