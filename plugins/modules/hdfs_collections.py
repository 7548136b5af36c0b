"""The file's collections in HDFS."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from ..module_utils.collection import OWNER, RULES, Collection, parse, write_whole
from ..module_utils.collection_jobs import run_job
from ..module_utils.collection_rules import has_access_rules, has_new_rules, set_access_rules
from ..module_utils.comparing import contrasted
from ..module_utils.hdfs_folders import converge_quota, to_compare
from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal
from ..module_utils.webhdfs import FileSystem, Status, is_folder

DOCUMENTATION = """
module: hdfs_collections
short_description: Converge each collection's folder, hand the rules to the keeper, and apply new rules to the files
description: A folder that is no longer listed stays as it is.
options:
  namenodes: {description: Their HTTPS addresses., type: list, elements: str, required: true}
  principal: {description: The NameNode's principal., required: true}
  rules: {description: The view lookup's collections., required: true}
  look_only: {description: Only refuse paths that cannot become collections., type: bool}
"""

_ARGUMENTS = {
    "namenodes": {"type": "list", "elements": "str", "required": True},
    "principal": {"required": True},
    "rules": {"required": True, "no_log": True},
    "look_only": {"type": "bool", "default": False},
}


def converge(host: Host) -> None:
    collections, files = parse(host.params["rules"]), to_compare(host, "the collections")
    parents = sorted({str(parent) for c in collections for parent in PurePosixPath(c.path).parents} - {"/"})
    found = files.neighbours([*parents, *(collection.path for collection in collections)]) if files else {}
    _refuse_obstacles(parents, collections, found)
    if files:
        _refuse_nested_snapshots(files, collections, found)
    if host.params["look_only"]:
        return
    for parent in parents:
        if parent not in found and host.change(f"hdfs:{parent}", "create") and files:
            files("PUT", parent, "MKDIRS", permission="755")
    for collection in collections:
        _converge_folder(host, files, collection, found.get(collection.path))

    if not (RULES.exists() and RULES.read_text() == host.params["rules"]) and host.change("collections", "update"):
        write_whole(RULES, host.params["rules"])
    for collection in (collection for collection in collections if collection.path in found):
        is_behind = has_new_rules(collection, collection.record("tidy"))
        # Not a change of its own, since the keeper may have been quicker.
        if is_behind and files and not host.check:
            run_job("tidy", files, collection, afresh=True)


def _refuse_obstacles(parents: list[str], collections: list[Collection], found: dict[str, Status]) -> None:
    for path in (*parents, *(collection.path for collection in collections)):
        if path in found and not is_folder(found[path]):
            raise Refusal(
                f"hdfs:{path} is a file, and a collection needs a folder there.\n  Move it, or choose another path."
            )
    for path, status in ((path, found[path]) for path in parents if path in found):
        mode, admins = int(status["permission"], 8), collections[0].admin_names
        if mode & 0o005 != 0o005:
            raise Refusal(
                f"hdfs:{path} is closed, so nobody would reach the collections in it.\n"
                "  Choose another path or, if all may see what else is in there, open it with hdfs dfs -chmod o+rx."
            )
        if mode & 0o022 or status["owner"] not in admins:
            raise Refusal(
                f"Others than admins can write in hdfs:{path}, so they could replace the collections in it.\n"
                f"  Choose another path, or give that folder to {OWNER} with the mode 755."
            )


def _refuse_nested_snapshots(files: FileSystem, collections: list[Collection], found: dict[str, Status]) -> None:
    new = [c.path for c in collections if c.snapshots and not found.get(c.path, {}).get("snapshotEnabled")]
    listed = files("GET", "/", "GETSNAPSHOTTABLEDIRECTORYLIST")["SnapshottableDirectoryList"] if new else None
    for other in (
        PurePosixPath(entry["parentFullPath"] or "/", entry["dirStatus"]["pathSuffix"]) for entry in listed or []
    ):
        for path in (path for path in new if other.is_relative_to(path) or other in PurePosixPath(path).parents):
            raise Refusal(
                f"hdfs:{path} cannot have snapshots, since hdfs:{other} can, and HDFS does not nest them.\n"
                "  Choose another path, or delete that folder's snapshots and run hdfs dfsadmin -disallowSnapshot."
            )


def _converge_folder(host: Host, files: FileSystem | None, collection: Collection, status: Status | None) -> None:
    path = collection.path
    differences = list(_differences(files, collection, status)) if files and status else []
    if (
        (differences or not status)
        and host.change(f"hdfs:{path}", "update" if status else "create", differences)
        and files
    ):
        files("PUT", path, "MKDIRS", permission="700")
        files("PUT", path, "SETOWNER", owner=OWNER)
        set_access_rules(files, collection, path, status or {"type": "DIRECTORY", "permission": "700"})
        if collection.snapshots:
            files("PUT", path, "ALLOWSNAPSHOT")
    space = collection.quota and collection.quota * collection.copies  # HDFS counts every copy
    converge_quota(host, files if status or not host.check else None, path, space)


def _differences(files: FileSystem, collection: Collection, status: Status) -> Iterator[str]:
    yield from contrasted(status, {"owner": OWNER})
    if not has_access_rules(files, collection, collection.path, status):
        yield "mode or ACL"
    if collection.snapshots and not status.get("snapshotEnabled"):
        yield "it allows no snapshots"


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
