"""People, groups, the HDFS service and our policies in the Ranger on this host."""

from __future__ import annotations

import base64
import json
import secrets
import time
from typing import Any

from ..module_utils import probes, systemd
from ..module_utils.comparing import covers, differing
from ..module_utils.connection import Connection
from ..module_utils.host import Host, execute
from ..module_utils.ledger import LEDGERS
from ..module_utils.process import Refusal, run
from ..module_utils.unseen import first_contact

DOCUMENTATION = """
module: ranger_policies
short_description: Converge Ranger's users, groups, HDFS service and the policies that have our label
description: It does the work of Ranger's usersync too, since a policy cannot name a group that has yet to arrive.
options:
  url: {description: Ranger on loopback., required: true}
  login: {description: "An admin's NAME:PASSWORD.", required: true}
  plugin_login: {description: "NAME:PASSWORD of the account to make for the plugin.", required: true}
  service: {description: The service's representation., type: dict, required: true}
  probe: {description: How to tell that Ranger is ready., type: dict, required: true}
  label: {description: Policies without it are left alone., required: true}
  locked_out: {description: The group of those who have left., required: true}
  wanted: {description: The view lookup's accounts and groups and access_groups and policies., required: true}
"""

_ARGUMENTS = {
    **{name: {"required": True} for name in ("url", "label", "locked_out")},
    **{name: {"required": True, "no_log": True} for name in ("login", "plugin_login", "wanted")},
    **{name: {"type": "dict", "required": True} for name in ("service", "probe")},
}
_API = "/public/v2/api"
_SYNC = "/xusers/ugsync"
_ALL = "pageSize=1000000"
_DEFAULT_POLICIES = ("all - path", "kms-audit-path", "hbase-archive")
_FROM_OUTSIDE = 1
_ADMIN = "ROLE_SYS_ADMIN"
_DEMOTED = LEDGERS / "ranger/demoted"

Representation = dict[str, Any]


class Ranger:
    def __init__(self, url: str, login: str) -> None:
        self._send = Connection(url, timeout=600)
        self._headers = {"Content-Type": "application/json", "Accept": "application/json"}
        self._headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"

    def __call__(self, method: str, path: str, body: Any = None) -> Any:
        reply, text = self._send(method, f"/service{path}", None if body is None else json.dumps(body), self._headers)
        if reply.status >= 300:
            raise Refusal(f"Ranger refused {method} {path}: {reply.status} {text[:500]}")
        if cookie := reply.getheader("Set-Cookie"):  # or each request would be a login, with its record
            self._headers["Cookie"] = cookie.partition(";")[0]
        return json.loads(text) if text else None


def converge(host: Host) -> None:
    ranger, wanted = Ranger(host.params["url"], host.params["login"]), json.loads(host.params["wanted"])
    with first_contact(host, "Ranger's policies"):
        services = {service["name"]: service for service in ranger("GET", f"{_API}/service")}
    _converge_users(host, ranger, list(wanted["accounts"]))
    _converge_groups(
        host,
        ranger,
        {**{name: [] for name in (host.params["locked_out"], *wanted["access_groups"])}, **wanted["groups"]},
    )
    if _converge_service(host, ranger, services.get(host.params["service"]["name"])):
        _converge_policies(host, ranger, {policy["name"]: policy for policy in wanted["policies"]})
    _converge_admins(host, ranger, {name for name, account in wanted["accounts"].items() if account["admin"]})


def _converge_users(host: Host, ranger: Ranger, names: list[str]) -> None:
    """Those who have left stay, since the audit and admins' policies name them. The directory shuts them out."""
    known = {user["value"] for user in ranger("GET", f"/xusers/lookup/users?{_ALL}")["vXStrings"]}
    plugin, _, password = host.params["plugin_login"].partition(":")
    # Ranger tries a password of its own when the directory says no.
    passwords = {plugin: password, **{name: secrets.token_hex(20) for name in names}}
    new = [
        {
            "name": name,
            "firstName": name,
            "password": password,
            "userSource": _FROM_OUTSIDE,
            "userRoleList": ["ROLE_USER"],
        }
        for name, password in passwords.items()
        if name not in known and host.change(f"Ranger user {name}", "create")
    ]
    if new:
        ranger("POST", f"{_SYNC}/users", {"vXUsers": new})


def _converge_admins(host: Host, ranger: Ranger, admins: set[str]) -> None:
    listed = ranger("GET", f"/xusers/users?userRole={_ADMIN}&{_ALL}")["vXUsers"]
    found = {user["name"] for user in listed if user.get("userSource") == _FROM_OUTSIDE}
    due = [name for name in sorted(admins ^ found) if host.change(f"role of Ranger user {name}", "update")]
    # An open login keeps its role until a restart. The unit reads the file, so a killed run leaves the restart due.
    if restarts := found - admins and host.change("ranger", "restart"):
        _DEMOTED.write_text(f"{time.time()}\n")
    if due:
        roles = {name: _ADMIN if name in admins else "ROLE_USER" for name in due}
        ranger("POST", "/xusers/users/roleassignments", {"users": due, "userRoleAssignments": roles})
    if restarts:
        run("systemctl", "restart", "ranger")
        probes.wait_until_ready("ranger", host.params["probe"], systemd.states(["ranger"])["ranger"], 600)


def _converge_groups(host: Host, ranger: Ranger, groups: dict[str, list[str]]) -> None:
    """Members are only for Ranger's own pages. The NameNode asks the directory."""
    found = {group["name"]: group for group in ranger("GET", f"/xusers/groups?{_ALL}")["vXGroups"]}
    new = [name for name in groups if name not in found and host.change(f"Ranger group {name}", "create")]
    if new:
        ranger("POST", f"{_SYNC}/groups", {"vXGroups": [{"name": name, "groupSource": _FROM_OUTSIDE} for name in new]})
    members, moves = ranger("GET", f"{_SYNC}/groupusers"), []
    for name in {*groups, *(name for name, group in found.items() if group.get("groupSource") == _FROM_OUTSIDE)}:
        has, needs = {*members.get(name, [])}, {*groups.get(name, [])}
        if has != needs and host.change(f"members of Ranger group {name}", "update"):
            moves.append({"groupName": name, "addUsers": [*needs - has], "delUsers": [*has - needs]})
    if moves:
        ranger("POST", f"{_SYNC}/groupusers", moves)


def _converge_service(host: Host, ranger: Ranger, found: Representation | None) -> bool:
    """Say whether it exists."""
    wanted = host.params["service"]
    if covers(found, wanted) or not host.change(f"Ranger service {wanted['name']}", "update" if found else "create"):
        return bool(found)
    configs = {**(found or {}).get("configs", {}), **wanted["configs"], "password": "unused"}
    # It gets its description last, which shows that the policies that Ranger adds to a new service are gone.
    found = found or ranger("POST", f"{_API}/service", {**wanted, "configs": configs, "description": ""})
    for policy in [] if found.get("description") else _policies(host, ranger):
        if policy["name"] in _DEFAULT_POLICIES:
            ranger("DELETE", f"{_API}/policy/{policy['id']}")
    ranger("PUT", f"{_API}/service/{found['id']}", {**found, **wanted, "configs": configs})
    return True


def _policies(host: Host, ranger: Ranger) -> list[Representation]:
    return list(ranger("GET", f"{_API}/service/{host.params['service']['name']}/policy?{_ALL}"))


def _converge_policies(host: Host, ranger: Ranger, wanted: dict[str, Representation]) -> None:
    ours = {p["name"]: p for p in _policies(host, ranger) if host.params["label"] in p.get("policyLabels", [])}
    # First, since no two may have the same paths.
    for name, policy in list(ours.items()):
        if not (name in wanted and covers(policy["resources"], wanted[name]["resources"])):
            del ours[name]
            if host.change(f"Ranger policy {name}", "delete"):
                ranger("DELETE", f"{_API}/policy/{policy['id']}")
    for name, policy in wanted.items():
        if name not in ours and host.change(f"Ranger policy {name}", "create"):
            ranger("POST", f"{_API}/policy", policy)
        elif (edits := differing(ours.get(name), policy)) and host.change(f"Ranger policy {name}", "update", edits):
            ranger("PUT", f"{_API}/policy/{ours[name]['id']}", {**ours[name], **policy})


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
