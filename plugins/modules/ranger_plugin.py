"""Putting the NameNode under Ranger, and taking it out, with no moment of wider access."""

from __future__ import annotations

import json
import shutil

from ..module_utils.collection import OWNER, in_force
from ..module_utils.collection_jobs import run_job
from ..module_utils.hdfs_folders import reachable
from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal
from ..module_utils.ranger_plugin import CACHE, IN_FORCE, cached, denials, download, wait_until_current
from ..module_utils.webhdfs import FileSystem

DOCUMENTATION = """
module: ranger_plugin
short_description: Prepare the NameNode's change to or from Ranger, or wait until it has the newest policies
description: The NameNode must be restarted after a change.
options:
  state: {description: What to do., choices: [present, current, absent], required: true}
  url: {description: "For present and current: Ranger's address."}
  namenodes: {description: "For absent: their addresses.", type: list, elements: str}
  principal: {description: "For absent: the NameNode's principal."}
  folders: {description: "For absent: the view lookup's open_folders."}
"""

_ARGUMENTS = {
    "state": {"choices": ["present", "current", "absent"], "required": True},
    "url": {},
    "namenodes": {"type": "list", "elements": "str"},
    "principal": {},
    "folders": {"no_log": True},
}


def converge(host: Host) -> None:
    if host.params["state"] == "current":
        wait_until_current(host.params["url"], 60)
    elif host.params["state"] == "absent":
        _refuse_to_drop_denials()
        if files := reachable(host, host.params["namenodes"], host.params["principal"]):
            _close_the_rest(host, files)
        if host.change("Ranger's hold on HDFS", "delete"):
            IN_FORCE.unlink()
    elif host.change("Ranger's hold on HDFS", "create"):
        # With no policies at all, the plugin would let anybody ask whether a file exists.
        CACHE.write_text(download(host.params["url"]))
        shutil.chown(CACHE, OWNER, OWNER)
        IN_FORCE.touch()


def _refuse_to_drop_denials() -> None:
    advice = "Put ranger back and apply, {}and take it out again."
    if "policyVersion" not in (known := cached()):
        raise Refusal(f"The NameNode has lost Ranger's policies, and with them who is kept out.\n  {advice.format('')}")
    if names := ", ".join(sorted({policy["name"] for policy in denials(known)})):
        problem = f"Without Ranger, these policies would no longer keep anybody out: {names}."
        raise Refusal(f"{problem}\n  {advice.format('disable them there, ')}")


def _close_the_rest(host: Host, files: FileSystem) -> None:
    """Modes mean nothing under Ranger, so nobody has had a reason to make them tight."""
    open_folders = [*json.loads(host.params["folders"])["open_folders"], "/tmp"]
    rest = {p: status for folder in open_folders for p, status in files.children(folder) if p not in open_folders}
    for path in (path for path, status in rest.items() if status.get("snapshotEnabled")):
        for snapshot in (snapshot for snapshot in files.snapshots(path) if int(snapshot["permission"], 8) & 0o007):
            raise Refusal(
                f"Without Ranger, everybody could open hdfs:{path}/.snapshot/{snapshot['pathSuffix']}.\n"
                "  A snapshot keeps its modes. Delete it, or put ranger back."
            )
    for collection in in_force():
        if rest.pop(collection.path, None) and not host.check:
            run_job("tidy", files, collection, afresh=True)
    for path, status in rest.items():
        if (mode := int(status["permission"], 8)) & 0o077 and host.change(f"hdfs:{path}", "close"):
            files("PUT", path, "SETPERMISSION", permission=f"{mode & ~0o077:o}")


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
