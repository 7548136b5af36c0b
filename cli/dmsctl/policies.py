"""Ranger's policies for HDFS. They grant what the ACLs and modes grant where there is no Ranger."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from dmsctl import governance, people
from dmsctl.model.topology import Topology

SERVICE = "hdfs"
LABEL = "dmsctl"
"""Tells our policies from those that an admin added."""

_READ, _WRITE = ("read", "execute"), ("read", "write", "execute")
_OVERRIDE = 1
_UNUSED = (
    "additionalResources",
    "allowExceptions",
    "conditions",
    "denyExceptions",
    "denyPolicyItems",
    "validitySchedules",
)

Policy = dict[str, Any]


def open_folders(topology: Topology) -> list[str]:
    """Return the folders that everybody may list, since homes and collections are in them."""
    parents = {str(parent) for path in topology.collection_paths.values() for parent in PurePosixPath(path).parents}
    return sorted({"/", "/user", *parents})


def policies(topology: Topology) -> list[Policy]:
    found = [
        _denial("leavers", _tree("/"), people.LOCKED_OUT),
        _policy("open folders", open_folders(topology), [_item(_READ, groups=["public"])], recursive=False),
        _policy("homes", _tree("/user/{USER}"), [_item(_WRITE, users=["{USER}"])]),
        _policy("tmp", ["/tmp"], [_item(_WRITE, groups=["public"])], recursive=False),
        _policy("own files in tmp", ["/tmp/?*"], [_item(_WRITE, users=["{OWNER}"])]),
    ]
    for name, path in topology.collection_paths.items():
        entry, groups = topology.platform.collections[name], governance.groups_of(path)
        items = [_item(_READ, groups=[groups["read"]]), _item(_WRITE, groups=[groups["write"]])]
        members = f"Read: {', '.join(entry.read) or 'nobody'}. Write: {', '.join(entry.write) or 'nobody'}."
        # To list PATH/.snapshot, the plugin asks about the newest snapshot as if it lay beside PATH.
        policy = _policy(f"collection {name}", [*_tree(path), f"{path}@*"], items)
        found.append({**policy, "description": f"{policy['description']} {members}"[:1000]})
    # An admin's denial of a folder does not cover its copy there.
    if copies := [f"{path}/.snapshot/{PurePosixPath(path).name}@backup" for path in topology.collection_paths.values()]:
        found.append(_denial("backup snapshots", copies, "public"))
    return found


def _denial(name: str, paths: list[str], group: str) -> Policy:
    return {**_policy(name, paths, []), "denyPolicyItems": [_item(_WRITE, groups=[group])], "policyPriority": _OVERRIDE}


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
        "policyItems": items,
        **{key: [] for key in _UNUSED},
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
