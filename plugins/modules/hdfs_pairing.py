"""How two NameNodes come to have one namespace."""

from __future__ import annotations

import shutil
import socket
from pathlib import Path
from typing import Any

from ..module_utils.hdfs_health import probe_namenode
from ..module_utils.hdfs_images import newest_image
from ..module_utils.host import Host, execute
from ..module_utils.ledger import Ledger
from ..module_utils.process import Refusal, run, wait_for

DOCUMENTATION = """
module: hdfs_pairing
short_description: Hand this NameNode's namespace to the JournalNodes or, if it has none, copy the other's
description: It never formats journals that are in use, and a run that was cut short is done again.
options:
  path: {description: The value of dfs.namenode.name.dir., type: path, required: true}
  exclude_file: {description: The value of dfs.hosts.exclude., type: path, required: true}
  journalnodes: {description: Their names., type: list, elements: str, required: true}
  twin: {description: The other NameNode's HTTPS address., required: true}
  principal: {description: This NameNode's principal., required: true}
  is_new: {description: This run has made the namespace, and found no data anywhere., type: bool}
  twin_has_one: {description: The other NameNode may have a namespace., type: bool}
  journals_in_use: {description: A JournalNode may have been formatted., type: bool}
  timeout: {description: Seconds to wait for the others., type: int, required: true}
"""

_ARGUMENTS: dict[str, Any] = {
    **{name: {"type": "path", "required": True} for name in ("path", "exclude_file")},
    **{name: {"required": True} for name in ("twin", "principal")},
    **{name: {"type": "bool"} for name in ("is_new", "twin_has_one", "journals_in_use")},
    "journalnodes": {"type": "list", "elements": "str", "required": True},
    "timeout": {"type": "int", "required": True},
}
_JOURNAL_PORT = 8485


def converge(host: Host) -> None:
    params, folder = host.params, Path(host.params["path"])
    under_way = folder.with_name("sharing")
    if not (params["is_new"] or newest_image(folder)):
        if host.change("namespace, from the other NameNode", "copy"):
            _copy(host, folder)
    elif params["is_new"] or under_way.exists() or not params["journals_in_use"]:
        if params["twin_has_one"]:
            raise Refusal(
                "The JournalNodes have lost their data, and either NameNode may have the newer namespace.\n"
                f"  Attach their volumes, or move {folder} away on the NameNode whose current/seen_txid is lower."
            )
        if host.change("namespace, to the JournalNodes", "share"):
            _share(host, under_way)


def _share(host: Host, under_way: Path) -> None:
    for name in host.params["journalnodes"]:  # while the NameNode still serves
        _wait_for_port(name, host.params["timeout"])
    under_way.touch()
    run("sync", "--file-system", under_way)
    run("systemctl", "stop", "hdfs-failover", "hdfs-namenode", check=False)  # a new host has neither
    _namenode("-initializeSharedEdits", "-force")
    under_way.unlink()
    run("sync", "--file-system", under_way.parent)


def _wait_for_port(name: str, timeout: int) -> None:
    wait_for(lambda: socket.create_connection((name, _JOURNAL_PORT), 5).close(), timeout, f"The JournalNode on {name}")


def _copy(host: Host, folder: Path) -> None:
    draft = folder.with_suffix(".new")
    wait_for(
        lambda: probe_namenode(host.params["twin"], host.params["principal"]),
        host.params["timeout"],
        "The other NameNode",
    )
    run("systemctl", "stop", "hdfs-failover", "hdfs-namenode", check=False)
    Ledger("namenode").note("tree", folder.parent)
    run("install", "--directory", "--owner=hdfs", "--group=hdfs", "--mode=700", folder.parent)
    run("runuser", "--user=hdfs", "--", "touch", host.params["exclude_file"])
    shutil.rmtree(draft, ignore_errors=True)
    # Its check takes a segment that a restarted JournalNode left open for a gap. The NameNode finds a real one itself.
    options = ("-bootstrapStandby", "-nonInteractive", "-skipSharedEditsCheck")
    _namenode("-D", f"dfs.namenode.name.dir=file://{draft}", *options)
    run("sync", "--file-system", draft)
    if folder.exists():
        run("mv", "--backup=numbered", "--no-target-directory", folder, folder.with_suffix(".interrupted"))
    draft.rename(folder)


def _namenode(*arguments: str) -> None:
    """It loads the namespace, which may need more memory than a client has."""
    run("runuser", "--user=hdfs", "--", "hdfs", "namenode", *arguments, env={"HADOOP_CLIENT_OPTS": "-Xmx31g"})


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
