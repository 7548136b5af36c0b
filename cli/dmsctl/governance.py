"""The collections of the file, as the directory and the NameNode need them.

A collection's ACLs name two groups of its own, and the directory says who is in those. A snapshot keeps the ACLs that
it was taken with, so an organization that was named in them could never lose its access. Ranger's policies name the
same two, so that people and rights change in one step there too.
"""

import hashlib
import re
from typing import Any

from dmsctl import people
from dmsctl.model.topology import Topology


def key_of(path: str) -> str:
    """By path and not by name, so that a name's next readers never get the folder that it had before."""
    label = re.sub("[^a-z0-9]+", "-", path.rpartition("/")[2].lower())[:32].strip("-")
    return f"{label}-{hashlib.sha256(path.encode()).hexdigest()[:8]}"


def groups_of(path: str) -> dict[str, str]:
    return {right: f"dms-{right}-{key_of(path)}" for right in ("read", "write")}


def access_groups(topology: Topology) -> dict[str, list[str]]:
    """Return the organizations and users in each collection's groups."""
    return {
        group: getattr(topology.platform.collections[name], right)
        for name, path in topology.collection_paths.items()
        for right, group in groups_of(path).items()
    }


def collections(topology: Topology) -> dict[str, Any]:
    found = []
    for name, entry in topology.platform.collections.items():
        path, copies = topology.collection_paths[name], entry.replication or topology.replication
        found.append(
            {
                **entry.model_dump(include={"read", "write", "replication", "quota", "snapshots", "check"}),
                **{f"{right}_group": group for right, group in groups_of(path).items()},
                "name": name,
                "path": path,
                "key": key_of(path),
                "copies": copies,
            }
        )
    return {"entries": found, "groups": people.groups(topology), "admins": people.ADMINS}
