"""HDFS as a whole, seen from the NameNode."""

from __future__ import annotations

import json
from typing import Any

from ..module_utils.comparing import contrasted
from ..module_utils.hdfs import NONE_ACTIVE, answering, cluster_problem, silent_journals
from ..module_utils.hdfs_folders import converge_quota, to_compare
from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal, wait_for
from ..module_utils.webhdfs import FileSystem, Status, is_folder

DOCUMENTATION = """
module: hdfs_cluster
short_description: Wait until every DataNode is live and safe mode has ended, then converge folders and homes
description: It never forces safe mode off, since that turns late blocks into lost files.
options:
  namenodes: {description: Their HTTPS addresses., type: list, elements: str, required: true}
  principal: {description: The NameNode's principal., required: true}
  datanodes: {description: The names that must be live., type: list, elements: str, required: true}
  folders: {description: "By path, parents first: owner, group and permission.", type: dict, required: true}
  people: {description: The view lookup's home_quotas. A home that is not among them stays as it is., required: true}
  locked_out: {description: A group that may reach nothing.}
  timeout: {description: Seconds to wait., type: int, required: true}
"""

_ARGUMENTS = {
    "namenodes": {"type": "list", "elements": "str", "required": True},
    "principal": {"required": True},
    "datanodes": {"type": "list", "elements": "str", "required": True},
    "folders": {"type": "dict", "required": True},
    "people": {"required": True, "no_log": True},
    "locked_out": {},
    "timeout": {"type": "int", "required": True},
}


def converge(host: Host) -> None:
    if not host.check:
        _wait(host.params)
    quotas = json.loads(host.params["people"])["home_quotas"]
    homes = {f"/user/{name}": {"owner": name, "permission": "700"} for name in quotas}
    files = to_compare(host, "HDFS's folders")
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
    if found and not is_folder(found):
        raise Refusal(f"hdfs:{path} is a file, and the platform needs a folder there.\n  Move it.")
    differences = contrasted(found, wanted) if found else []
    if (
        (differences or not found)
        and host.change(f"hdfs:{path}", "update" if found else "create", differences)
        and files
    ):
        files("PUT", path, "SETPERMISSION" if found else "MKDIRS", permission=wanted["permission"])
        files("PUT", path, "SETOWNER", **{key: value for key, value in wanted.items() if key != "permission"})


def _lock_out(host: Host, files: FileSystem | None, group: str) -> None:
    """Tickets and tokens outlive an account, but every path leads through the root."""
    entry, entries = f"group:{group}:---", files("GET", "/", "GETACLSTATUS")["AclStatus"]["entries"] if files else []
    if entry not in entries and host.change(f"hdfs:/ for {group}", "close") and files:
        files("PUT", "/", "MODIFYACLENTRIES", aclspec=entry)


def _wait(params: dict[str, Any]) -> None:
    def obstacle() -> str | None:
        namenodes = answering(params["namenodes"], params["principal"])
        if not any(namenodes.values()):
            return NONE_ACTIVE if len(params["namenodes"]) > 1 else "The NameNode does not answer."
        infos = {namenode: namenode.bean("NameNode") for namenode in namenodes}
        problem = next(filter(None, (cluster_problem(info, params["datanodes"]) for info in infos.values())), None)
        for namenode, info in infos.items():
            if silent_journals(info) and not problem:  # one that has just been started
                namenode.administer("-rollEdits")
        return problem

    advice = "`dmsctl logs datanode` shows why. `hdfs fsck /` lists the files that lack blocks."
    wait_for(obstacle, params["timeout"], "HDFS", advice)


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
