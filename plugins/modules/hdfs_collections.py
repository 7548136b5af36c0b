"""The file's collections in HDFS."""

from __future__ import annotations

from pathlib import PurePosixPath

from ..module_utils import collection_jobs as jobs
from ..module_utils.collection import OWNER, RULES, Collection, parse, write_whole
from ..module_utils.hdfs_folders import converge_quota, reachable
from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal
from ..module_utils.webhdfs import FileSystem, Status

DOCUMENTATION = """
module: hdfs_collections
short_description: Converge each collection's folder, hand the rules to the keeper, and apply new rules to the files
description: A folder that is no longer listed stays as it is.
options:
  url: {description: The NameNode's HTTPS address., required: true}
  principal: {description: The NameNode's principal., required: true}
  rules: {description: The view lookup's collections., required: true}
"""

_ARGUMENTS = {"url": {"required": True}, "principal": {"required": True}, "rules": {"required": True, "no_log": True}}


def converge(host: Host) -> None:
    collections, files = parse(host.params["rules"]), reachable(host, host.params["url"], host.params["principal"])
    parents = sorted({str(parent) for c in collections for parent in PurePosixPath(c.path).parents} - {"/"})
    found = files.neighbours([*parents, *(collection.path for collection in collections)]) if files else {}
    _refuse_obstacles(parents, collections, found)
    for parent in parents:
        if parent not in found and host.change(f"hdfs:{parent}", "create") and files:
            files("PUT", parent, "MKDIRS", permission="755")
    for collection in collections:
        _converge_folder(host, files, collection, found.get(collection.path))

    if not (RULES.exists() and RULES.read_text() == host.params["rules"]) and host.change("collections", "update"):
        write_whole(RULES, host.params["rules"])
    for collection in (collection for collection in collections if collection.path in found):
        is_behind = jobs.has_new_rules(collection, collection.record("tidy"))
        # Not a change of its own, since the keeper may have been quicker.
        if is_behind and files and not host.check:
            jobs.run_job("tidy", files, collection)


def _refuse_obstacles(parents: list[str], collections: list[Collection], found: dict[str, Status]) -> None:
    for path in (*parents, *(collection.path for collection in collections)):
        if path in found and found[path]["type"] != "DIRECTORY":
            raise Refusal(
                f"hdfs:{path} is a file, and a collection needs a folder there.\n  Move it, or choose another path."
            )
    for path in parents:
        if path in found and int(found[path]["permission"], 8) & 0o005 != 0o005:
            raise Refusal(
                f"hdfs:{path} is closed, so nobody would reach the collections in it.\n"
                "  Choose another path or, if all may see what else is in there, open it with hdfs dfs -chmod o+rx."
            )


def _converge_folder(host: Host, files: FileSystem | None, collection: Collection, status: Status | None) -> None:
    path = collection.path
    in_line = (
        files
        and status
        and status["owner"] == OWNER
        and jobs.has_access_rules(files, collection, path, status)
        and (status.get("snapshotEnabled") or not collection.snapshots)
    )
    if not in_line and host.change(f"hdfs:{path}", "update" if status else "create") and files:
        files("PUT", path, "MKDIRS", permission="700")
        files("PUT", path, "SETOWNER", owner=OWNER)
        jobs.set_access_rules(files, collection, path, {"type": "DIRECTORY"})
        if collection.snapshots:
            files("PUT", path, "ALLOWSNAPSHOT")
    converge_quota(host, files if status or not host.check else None, path, collection.space_quota)


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
