"""HDFS as a whole, seen from the NameNode."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any

from ..module_utils.hdfs import Daemon, cluster_problem, draining, excluded
from ..module_utils.hdfs_folders import converge_quota, reachable
from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal
from ..module_utils.webhdfs import FileSystem, Status

DOCUMENTATION = """
module: hdfs_cluster
short_description: Wait until every DataNode is live and safe mode has ended, then converge folders and homes
description: It never forces safe mode off, since that turns late blocks into lost files.
options:
  namenodes: {description: Their HTTPS addresses., type: list, elements: str, required: true}
  principal: {description: The NameNode's principal., required: true}
  datanodes: {description: The names that must be live., type: list, elements: str, required: true}
  exclude_file: {description: The value of dfs.hosts.exclude., required: true}
  folders: {description: "By path, parents first: owner, group and permission.", type: dict, required: true}
  people: {description: The view lookup's home_quotas. A home that is not among them stays as it is., required: true}
  locked_out: {description: A group that may reach nothing.}
  timeout: {description: Seconds to wait., type: int, required: true}
"""

_ARGUMENTS = {
    "namenodes": {"type": "list", "elements": "str", "required": True},
    "principal": {"required": True},
    "datanodes": {"type": "list", "elements": "str", "required": True},
    "exclude_file": {"required": True},
    "folders": {"type": "dict", "required": True},
    "people": {"required": True, "no_log": True},
    "locked_out": {},
    "timeout": {"type": "int", "required": True},
}


def converge(host: Host) -> None:
    namenode = Daemon(host.params["namenodes"][0], host.params["principal"])
    if not host.check:
        _wait(namenode, host.params["datanodes"], host.params["timeout"])
    # Only now, when the node at that address is known to be alive.
    exclude_file = Path(host.params["exclude_file"])
    back = draining(_info(host, namenode), host.params["datanodes"]) if excluded(exclude_file) else {}
    if back and host.change(f"DataNode {', '.join(back)}", "readmit"):
        namenode.exclude(exclude_file, excluded(exclude_file) - {*back.values()})
    quotas = json.loads(host.params["people"])["home_quotas"]
    homes = {f"/user/{name}": {"owner": name, "permission": "700"} for name in quotas}
    files = reachable(host, host.params["namenodes"], host.params["principal"])
    folders = {**host.params["folders"], **homes}
    found = files.neighbours(folders) if files else {}
    for path, wanted in folders.items():
        _converge_folder(host, files, path, wanted, found.get(path))
    for name, quota in quotas.items():
        converge_quota(host, files if f"/user/{name}" in found or not host.check else None, f"/user/{name}", quota)
    if group := host.params["locked_out"]:
        _lock_out(host, files, group)


def _converge_folder(
    host: Host, files: FileSystem | None, path: str, wanted: dict[str, str], found: Status | None
) -> None:
    if found and all(found[key] == value for key, value in wanted.items()):
        return
    if host.change(f"hdfs:{path}", "update" if found else "create") and files:
        files("PUT", path, "SETPERMISSION" if found else "MKDIRS", permission=wanted["permission"])
        files("PUT", path, "SETOWNER", **{key: value for key, value in wanted.items() if key != "permission"})


def _lock_out(host: Host, files: FileSystem | None, group: str) -> None:
    """Tickets and tokens outlive an account, but every path leads through the root."""
    entry, entries = f"group:{group}:---", files("GET", "/", "GETACLSTATUS")["AclStatus"]["entries"] if files else []
    if entry not in entries and host.change(f"hdfs:/ for {group}", "close") and files:
        files("PUT", "/", "MODIFYACLENTRIES", aclspec=entry)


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


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
