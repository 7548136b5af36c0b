"""Ranger's policies for HDFS. They grant what the ACLs and modes grant where there is no Ranger."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from dmsctl import people
from dmsctl.model.topology import Topology

SERVICE = "hdfs"
LABEL = "dmsctl"
"""Tells our policies from those that an admin added."""

_READ, _WRITE = ("read", "execute"), ("read", "write", "execute")
_OVERRIDE = 1

Policy = dict[str, Any]


def open_folders(topology: Topology) -> list[str]:
    """Return the folders that everybody may list, since homes and collections are in them."""
    parents = {str(parent) for path in topology.collection_paths.values() for parent in PurePosixPath(path).parents}
    return sorted({"/", "/user", *parents})


def policies(topology: Topology) -> list[Policy]:
    leavers = _policy("leavers", _tree("/"), [])
    found = [
        {**leavers, "denyPolicyItems": [_item(_WRITE, groups=[people.LOCKED_OUT])], "policyPriority": _OVERRIDE},
        _policy("open folders", open_folders(topology), [_item(_READ, groups=["public"])], recursive=False),
        _policy("homes", _tree("/user/{USER}"), [_item(_WRITE, users=["{USER}"])]),
        _policy("tmp", ["/tmp"], [_item(_WRITE, groups=["public"])], recursive=False),
        _policy("own files in tmp", ["/tmp/?*"], [_item(_WRITE, users=["{OWNER}"])]),
    ]
    groups, users = people.organizations(topology).keys(), people.accounts(topology).keys()
    for name, entry in topology.platform.collections.items():
        rights = ((_READ, entry.read), (_WRITE, entry.write))
        items = [_item(accesses, groups & members, users & members) for accesses, members in rights]
        found.append(_policy(f"collection {name}", _tree(topology.collection_paths[name]), items))
    return found


def _tree(path: str) -> list[str]:
    """The second adds nothing. Ranger allows one policy for a list of paths, so it leaves the plain one to admins."""
    return [path, f"{path.rstrip('/')}/*"]


def _policy(name: str, paths: list[str], items: list[dict[str, Any]], recursive: bool = True) -> Policy:
    return {
        "service": SERVICE,
        "name": f"dms {name}",
        "description": "From platform.yml. The next apply undoes edits here; add a policy of your own.",
        "policyLabels": [LABEL],
        "policyPriority": 0,
        "isEnabled": True,
        "isAuditEnabled": True,
        "isDenyAllElse": False,
        "resources": {"path": {"values": paths, "isRecursive": recursive, "isExcludes": False}},
        "policyItems": [item for item in items if item["groups"] or item["users"]],
        **{
            key: []
            for key in ("denyPolicyItems", "allowExceptions", "denyExceptions", "conditions", "validitySchedules")
        },
    }


def _item(accesses: Iterable[str], groups: Iterable[str] = (), users: Iterable[str] = ()) -> dict[str, Any]:
    return {
        "accesses": [{"type": access, "isAllowed": True} for access in accesses],
        "groups": sorted(groups),
        "users": sorted(users),
        "roles": [],
        "conditions": [],
        "delegateAdmin": False,
    }
