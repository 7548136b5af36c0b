"""Who may use the NiFi on this host."""

from __future__ import annotations

import json

from ..module_utils.host import Host, execute
from ..module_utils.nifi import SETUP_USER, Entity, Nifi, NifiRefusal
from ..module_utils.unseen import first_contact

DOCUMENTATION = """
module: nifi_access
short_description: Make the platform's admins NiFi's only users
description: They may do all but change users and policies, so nobody keeps a right that the file has taken away.
options:
  people: {description: The view lookup's accounts., required: true}
"""

_ARGUMENTS = {"people": {"required": True, "no_log": True}}
_GROUP = "Admins of the platform"
_TO_READ = ("flow", "provenance", "system", "provenance-data/process-groups/{root}")
_TO_WRITE = ("restricted-components",)
_TO_BOTH = ("controller", "counters", "parameter-contexts", "process-groups/{root}", "data/process-groups/{root}")


def converge(host: Host) -> None:
    with first_contact(host, "NiFi's users"):
        nifi = Nifi()
        users = {user["component"]["identity"]: user for user in nifi("GET", "tenants/users")["users"]}
    admins = [name for name, account in json.loads(host.params["people"])["accounts"].items() if account["admin"]]
    _converge_users(host, nifi, users, names := [SETUP_USER, *admins])
    groups = nifi("GET", "tenants/user-groups")["userGroups"]
    found = next((group for group in groups if group["component"]["identity"] == _GROUP), None)
    if group := _converge_group(host, nifi, found, users, names):
        with host.within(is_new=not found):
            _converge_policies(host, nifi, group)


def _converge_users(host: Host, nifi: Nifi, users: dict[str, Entity], names: list[str]) -> None:
    for name, user in users.items():
        if name not in names and host.change(f"NiFi user {name}", "delete"):
            nifi.delete("tenants/users", user)
    for name in names:
        if name not in users and host.change(f"NiFi user {name}", "create"):
            users[name] = nifi.create("tenants/users", {"identity": name})


def _converge_group(
    host: Host, nifi: Nifi, found: Entity | None, users: dict[str, Entity], names: list[str]
) -> Entity | None:
    wanted = {"identity": _GROUP, "users": [{"id": users[name]["id"]} for name in names if name in users]}
    if not found:
        return nifi.create("tenants/user-groups", wanted) if host.change("NiFi's group of admins", "create") else None
    lacking = set(names) - {user["component"]["identity"] for user in found["component"]["users"]}
    if lacking and host.change("NiFi's group of admins", "update", (f"lacks {name}" for name in sorted(lacking))):
        nifi.update("tenants/user-groups", found, wanted)
    return found


def _converge_policies(host: Host, nifi: Nifi, group: Entity) -> None:
    root = nifi("GET", "flow/process-groups/root?uiOnly=true")["processGroupFlow"]["id"]
    wanted = {
        (action, f"/{resource.format(root=root)}")
        for action, resources in (("read", _TO_READ + _TO_BOTH), ("write", _TO_WRITE + _TO_BOTH))
        for resource in resources
    }
    held = (policy["component"] for policy in group["component"]["accessPolicies"])
    lacking = sorted(wanted - {(policy["action"], policy["resource"]) for policy in held})
    if lacking and host.change(
        "rights of NiFi's admins", "update", ("lacks {} {}".format(*right) for right in lacking)
    ):
        for action, resource in lacking:
            _grant(nifi, action, resource, {"id": group["id"]})


def _grant(nifi: Nifi, action: str, resource: str, group: Entity) -> None:
    try:
        policy = nifi("GET", f"policies/{action}{resource}")
    except NifiRefusal as refusal:
        if refusal.status != 404:
            raise
        policy = None
    if policy and policy["component"]["resource"] == resource:  # and not one that it inherits
        found = policy["component"]
        nifi.update("policies", policy, {"users": found["users"], "userGroups": [*found["userGroups"], group]})
    else:
        nifi.create("policies", {"action": action, "resource": resource, "userGroups": [group]})


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
