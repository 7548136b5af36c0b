"""HDFS as a whole, seen from the NameNode."""

from __future__ import annotations

import json
import posixpath
import time
from pathlib import Path
from typing import Any

from ..module_utils.hdfs import Daemon, cluster_problem, draining, excluded, request
from ..module_utils.host import Host, Refusal, execute

DOCUMENTATION = """
module: hdfs_cluster
short_description: Wait until every DataNode is live and safe mode has ended, then converge folders and homes
description: It never forces safe mode off, since that turns late blocks into lost files.
options:
  url: {description: The NameNode's HTTPS address., required: true}
  principal: {description: The NameNode's principal., required: true}
  datanodes: {description: The names that must be live., type: list, elements: str, required: true}
  exclude_file: {description: The value of dfs.hosts.exclude., required: true}
  folders: {description: "By path, parents first: owner, group and permission.", type: dict, required: true}
  people: {description: The people lookup's home_quotas. A home that is not among them stays as it is., required: true}
  locked_out: {description: A group that may reach nothing.}
  timeout: {description: Seconds to wait., type: int, required: true}
"""

_ARGUMENTS = {
    "url": {"required": True},
    "principal": {"required": True},
    "datanodes": {"type": "list", "elements": "str", "required": True},
    "exclude_file": {"required": True},
    "folders": {"type": "dict", "required": True},
    "people": {"required": True, "no_log": True},
    "locked_out": {},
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
    quotas = json.loads(host.params["people"])["home_quotas"]
    homes = {f"/user/{name}": {"owner": name, "permission": "700"} for name in quotas}
    existing = _converge_folders(host, namenode, {**host.params["folders"], **homes})
    _converge_quotas(host, namenode, {f"/user/{name}": quota for name, quota in quotas.items()}, existing)
    if group := host.params["locked_out"]:
        _lock_out(host, namenode, group)


def _converge_folders(host: Host, namenode: Daemon, folders: dict[str, dict[str, str]]) -> set[str]:
    """Return those that were there before."""
    parents = dict.fromkeys(map(posixpath.dirname, folders))
    found = {}
    for parent in parents:
        if parent == "/" or parent in found:
            listing = _look(host, namenode, parent, "LISTSTATUS").get("FileStatuses", {}).get("FileStatus", [])
            found.update({posixpath.join(parent, entry["pathSuffix"]): entry for entry in listing})
    writes = []
    for path, wanted in folders.items():
        if path in found and all(found[path][key] == value for key, value in wanted.items()):
            continue
        if host.change(f"hdfs:{path}", "update" if path in found else "create"):
            owners = {key: value for key, value in wanted.items() if key != "permission"}
            writes.append(
                request(path, "SETPERMISSION" if path in found else "MKDIRS", permission=wanted["permission"])
            )
            writes.append(request(path, "SETOWNER", **owners))
    namenode.ask_all("PUT", writes)
    return {*found}


def _converge_quotas(host: Host, namenode: Daemon, quotas: dict[str, int], existing: set[str]) -> None:
    asked = [path for path in quotas if path in existing]
    replies = namenode.ask_all("GET", [request(path, "GETQUOTAUSAGE") for path in asked])
    found = {path: reply["QuotaUsage"]["spaceQuota"] for path, reply in zip(asked, replies, strict=True)}
    due = [path for path in quotas if found.get(path) != quotas[path] and host.change(f"quota of hdfs:{path}", "set")]
    namenode.ask_all("PUT", [request(path, "SETQUOTA", storagespacequota=quotas[path]) for path in due])


def _lock_out(host: Host, namenode: Daemon, group: str) -> None:
    """Tickets and tokens outlive an account, but every path leads through the root."""
    entry, acl = f"group:{group}:---", _look(host, namenode, "/", "GETACLSTATUS").get("AclStatus", {})
    if entry not in acl.get("entries", []) and host.change(f"hdfs:/ for {group}", "close"):
        namenode.webhdfs("PUT", "/", "MODIFYACLENTRIES", aclspec=entry)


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


def _look(host: Host, namenode: Daemon, path: str, operation: str) -> dict[str, Any]:
    try:
        return dict(namenode.webhdfs("GET", path, operation))
    except (Refusal, FileNotFoundError):
        if host.check:  # HDFS is still to be made
            return {}
        raise


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
