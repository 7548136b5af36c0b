"""The platform's realm in the Keycloak on this host."""

from __future__ import annotations

import hmac
import json
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from ..module_utils.comparing import covers
from ..module_utils.host import Host, execute
from ..module_utils.keycloak import Admin
from ..module_utils.ledger import SIGN_OUTS

DOCUMENTATION = """
module: realm
short_description: Converge a realm, its federation, clients and groups, and the console's admin
description: Keys, clients and groups that are not named here are left as an admin set them.
options:
  url: {description: Keycloak on loopback., required: true}
  setup_secret: {description: The secret of the master realm's dmsctl client., required: true}
  admin_password: {description: It is set once for each value., required: true}
  master: {description: Keys of the master realm., type: dict, required: true}
  realm: {description: Keys of the realm., type: dict, required: true}
  profile: {description: Its user profile., type: dict, required: true}
  federation: {description: The LDAP component., type: dict, required: true}
  bind_password: {description: Its password., required: true}
  mappers: {description: All its mappers., type: list, elements: dict, required: true}
  clients: {description: Client representations., type: list, elements: dict, required: true}
  client_secrets: {description: For each client that may be ours. One that is not among clients goes., type: dict}
  people: {description: The view lookup's organizations., required: true}
  admins: {description: The group that administers the realm., required: true}
"""

_SECRET = {"required": True, "no_log": True}
_KEYS = {"type": "dict", "required": True}
_ITEMS = {"type": "list", "elements": "dict", "required": True}
_ARGUMENTS = {
    **{name: {"required": True} for name in ("url", "admins")},
    **dict.fromkeys(("setup_secret", "admin_password", "bind_password", "people"), _SECRET),
    **dict.fromkeys(("master", "realm", "profile", "federation"), _KEYS),
    **dict.fromkeys(("mappers", "clients"), _ITEMS),
    "client_secrets": {**_KEYS, **_SECRET},
}
_STORAGE = "org.keycloak.storage.UserStorageProvider"
_MAPPER = "org.keycloak.storage.ldap.mappers.LDAPStorageMapper"
_BIND_MARK = "dms.bind"

Representation = dict[str, Any]


def converge(host: Host) -> None:
    admin, wanted = Admin(host.params["url"], host.params["setup_secret"]), host.params["realm"]
    name = wanted["realm"]
    try:
        realms = {realm["realm"]: realm for realm in admin("GET", "")}
    except ConnectionRefusedError:
        if not host.check:
            raise
        host.change(f"realm {name}", "update")  # it is not running, so there is nothing to compare with
        return
    _converge_master(host, admin, realms["master"])
    if name not in realms:
        if not host.change(f"realm {name}", "create"):
            return
        admin("POST", "", wanted)
        admin.sign_in()  # a token names the realms that it may manage
    elif not covers(realms[name], wanted) and host.change(f"realm {name}", "update"):
        admin("PUT", f"/{name}", wanted)

    realm = Realm(host, lambda method, path, body=None: admin(method, f"/{name}{path}", body))
    realm.converge_profile()
    realm.converge_groups(realm.converge_clients())
    realm.converge_federation()
    for person in () if host.check else SIGN_OUTS.glob("*"):  # the directory has reported the change
        realm.ask("POST", f"/users/f:{host.params['federation']['id']}:{quote(person.name)}/logout")
        person.unlink()


def _fingerprint(host: Host, password: str) -> str:
    """Keycloak never shows a password again, so this is kept beside it and compared."""
    return hmac.new(host.params["setup_secret"].encode(), password.encode(), "sha256").hexdigest()


def _converge_master(host: Host, admin: Admin, master: Representation) -> None:
    if not covers(master, host.params["master"]) and host.change("realm master", "update"):
        admin("PUT", "/master", host.params["master"])
    password = host.params["admin_password"]
    marked = {"dms.admin": _fingerprint(host, password)}
    if not covers(master["attributes"], marked) and host.change("password of Keycloak's admin", "set"):
        search = "/master/users?exact=true&username=admin"
        if not admin("GET", search):
            admin("POST", "/master/users", {"username": "admin", "enabled": True})
        user = f"/master/users/{admin('GET', search)[0]['id']}"
        admin("PUT", f"{user}/reset-password", {"type": "password", "value": password, "temporary": False})
        admin("POST", f"{user}/role-mappings/realm", [admin("GET", "/master/roles/admin")])
        admin("PUT", "/master", {"attributes": {**admin("GET", "/master")["attributes"], **marked}})


class Realm:
    def __init__(self, host: Host, ask: Callable[..., Any]) -> None:
        self.host, self.params, self.ask = host, host.params, ask

    def converge_profile(self) -> None:
        wanted = self.params["profile"]
        if not covers(self.ask("GET", "/users/profile"), wanted) and self.host.change("user profile", "update"):
            self.ask("PUT", "/users/profile", wanted)

    def converge_federation(self) -> None:
        parent = self.params["federation"]["id"]
        found = next((c for c in self.ask("GET", f"/components?type={_STORAGE}") if c["id"] == parent), None)
        wanted, password = _component(self.params["federation"], _STORAGE), self.params["bind_password"]
        fingerprint = [_fingerprint(self.host, password)]
        whole = {**wanted, "config": {**wanted["config"], "bindCredential": [password], _BIND_MARK: fingerprint}}
        if not (found and covers(found, wanted) and found["config"].get(_BIND_MARK, fingerprint) == fingerprint):
            self._put("federation", "/components", found, whole)
        elif _BIND_MARK not in found["config"] and not self.host.check:
            # Nothing tells whether a federation with no fingerprint has this password, so no change is claimed.
            self.ask("PUT", f"/components/{parent}", {**found, **whole})

        mappers = {mapper["name"]: mapper for mapper in self.ask("GET", f"/components?parent={parent}")}
        for mapper in self.params["mappers"]:
            wanted, found = {**_component(mapper, _MAPPER), "parentId": parent}, mappers.pop(mapper["name"], None)
            if not covers(found, wanted):
                self._put(f"LDAP mapper {mapper['name']}", "/components", found, wanted)
        for name, unwanted in mappers.items():
            if self.host.change(f"LDAP mapper {name}", "delete"):
                self.ask("DELETE", f"/components/{unwanted['id']}")

    def converge_clients(self) -> dict[str, Representation]:
        """Return the other clients."""
        clients, secrets = {c["clientId"]: c for c in self.ask("GET", "/clients")}, self.params["client_secrets"]
        for client in self.params["clients"]:
            name = client["clientId"]
            wanted = {**client, **({"secret": secrets[name]} if name in secrets else {})}
            if not covers(found := clients.pop(name, None), wanted):
                self._put(f"client {name}", "/clients", found, wanted)
        for name, client in clients.items():
            if (
                name in secrets
                and client.get("secret") == secrets[name]
                and self.host.change(f"client {name}", "delete")
            ):
                self.ask("DELETE", f"/clients/{client['id']}")
        return clients

    def converge_groups(self, clients: dict[str, Representation]) -> None:
        """Members come from the directory, each time they are asked for."""
        admins = self.params["admins"]
        groups = {group["name"] for group in self.ask("GET", "/groups?max=-1&subGroupsCount=false")}
        for name in (admins, *json.loads(self.params["people"])["organizations"]):
            if name not in groups:
                self._put(f"Keycloak group {name}", "/groups", None, {"name": name})
        group = {} if self.host.check and admins not in groups else self.ask("GET", f"/group-by-path/{admins}")
        has_role = "realm-admin" in group.get("clientRoles", {}).get("realm-management", [])
        if not has_role and self.host.change(f"role of Keycloak group {admins}", "create"):
            client = clients["realm-management"]["id"]
            role = self.ask("GET", f"/clients/{client}/roles/realm-admin")
            self.ask("POST", f"/groups/{group['id']}/role-mappings/clients/{client}", [role])

    def _put(self, resource: str, path: str, found: Representation | None, wanted: Representation) -> None:
        if not self.host.change(resource, "update" if found else "create"):
            return
        if found:
            self.ask("PUT", f"{path}/{found['id']}", {**found, **wanted})
        else:
            self.ask("POST", path, wanted)


def _component(short: Representation, kind: str) -> Representation:
    config = {key: [value if isinstance(value, str) else json.dumps(value)] for key, value in short["config"].items()}
    return {**short, "providerType": kind, "config": config}


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
