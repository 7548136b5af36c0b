"""The two ends of a rolling upgrade of HDFS."""

from __future__ import annotations

from typing import Any

from ..module_utils.hdfs import Daemon, active
from ..module_utils.host import Host, execute
from ..module_utils.process import wait_for

DOCUMENTATION = """
module: hdfs_upgrade
short_description: Prepare or finalize a rolling upgrade
description: In between, HDFS keeps an image from before and the blocks of deleted files, and writes nothing that the
  earlier Hadoop cannot read.
options:
  step: {description: What to do., choices: [look, prepare, finalize], required: true}
  namenodes: {description: Their HTTPS addresses., type: list, elements: str, required: true}
  principal: {description: This NameNode's principal., required: true}
  timeout: {description: Seconds to wait for the image., type: int, required: true}
"""

_ARGUMENTS = {
    "step": {"choices": ["look", "prepare", "finalize"], "required": True},
    "namenodes": {"type": "list", "elements": "str", "required": True},
    "principal": {"required": True},
    "timeout": {"type": "int", "required": True},
}
_RESOURCE = "rolling upgrade of HDFS"


def converge(host: Host) -> dict[str, Any]:
    params = host.params
    namenode = active(params["namenodes"], params["principal"])
    is_open = bool(_status(namenode))
    if params["step"] == "finalize" and is_open and host.change(_RESOURCE, "finalize"):
        namenode.administer("-rollingUpgrade", "finalize")
    if params["step"] == "prepare":
        if not is_open and host.change(_RESOURCE, "prepare"):
            _prepare(namenode, alone=len(params["namenodes"]) == 1)
        if not host.check:
            advice = "The standby makes it: dmsctl status says whether that runs."
            wait_for(lambda: _lacks_image(namenode), params["timeout"], "The image to go back to", advice)
    return {"unfinalized": [_RESOURCE] if is_open else []}


def _status(namenode: Daemon) -> dict[str, Any]:
    return namenode.bean("NameNode").get("RollingUpgradeStatus") or {}


def _prepare(namenode: Daemon, alone: bool) -> None:
    """With no standby, the NameNode must make the image itself, and takes no writes meanwhile."""
    if alone:
        namenode.administer("-safemode", "enter")
    try:
        namenode.administer("-rollingUpgrade", "prepare")
    finally:
        if alone and namenode.bean("NameNode")["Safemode"]:
            namenode.administer("-safemode", "leave")


def _lacks_image(namenode: Daemon) -> str | None:
    return None if _status(namenode).get("createdRollbackImages") else "No NameNode has saved it."


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
