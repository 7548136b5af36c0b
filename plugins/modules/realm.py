"""The platform's realm in the Keycloak on this host."""

from __future__ import annotations

import hmac
import json
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

from ..module_utils.broker import Broker
from ..module_utils.comparing import covers, differing
from ..module_utils.host import Host, execute
from ..module_utils.keycloak import Admin
from ..module_utils.ledger import INVITATIONS, SIGN_OUTS
from ..module_utils.process import Refusal
from ..module_utils.unseen import first_contact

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
  provider: {description: The institution's. Without it ours goes., type: dict}
  provider_secret: {description: Our client's secret there.}
  in_a_restore: {description: A provider that cannot be asked does not stop the run., type: bool}
  smtp_password: {description: For the realm's smtpServer.}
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
    "provider": {"type": "dict"},
    "in_a_restore": {"type": "bool", "default": False},
    **{name: {"no_log": True} for name in ("provider_secret", "smtp_password")},
}
_STORAGE = "org.keycloak.storage.UserStorageProvider"
_MAPPER = "org.keycloak.storage.ldap.mappers.LDAPStorageMapper"
_BIND_MARK, _PASSWORD_MARK, _OWN_MARK = "dms.bind", "dms.password", "dms.site"
_INVITATION_LIFE = 7 * 86400  # seconds
_INVITATIONS_TRIED = 5  # a server that is down makes each one wait

Representation = dict[str, Any]


def converge(host: Host) -> dict[str, Any] | None:
    admin = Admin(host.params["url"], host.params["setup_secret"], patience=0 if host.check else 30)
    wanted = dict(host.params["realm"])
    if password := host.params["smtp_password"]:
        wanted["smtpServer"] = {**wanted["smtpServer"], _PASSWORD_MARK: _fingerprint(host, password)}
    name = wanted["realm"]
    with first_contact(host, f"realm {name}"):
        realms = {realm["realm"]: realm for realm in admin("GET", "")}
    _converge_master(host, admin, realms["master"])
    if "smtpServer" not in wanted and _OWN_MARK in realms.get(name, {}).get("smtpServer", {}):
        wanted |= {"smtpServer": {}, "resetPasswordAllowed": False}  # one that an admin has set stays
    if name not in realms:
        if not host.change(f"realm {name}", "create"):
            return None
        admin("POST", "", _with_password(host, wanted))
        admin.sign_in()  # a token names the realms that it may manage
    elif (differences := _differences(realms[name], wanted)) and host.change(f"realm {name}", "update", differences):
        admin("PUT", f"/{name}", _with_password(host, wanted))

    realm = Realm(host, lambda method, path, body=None: admin(method, f"/{name}{path}", body))
    with host.within(is_new=name not in realms):
        realm.converge_profile()
        realm.converge_groups(realm.converge_clients())
        realm.converge_federation()
        notices = realm.converge_provider()
    if not host.check:  # the directory has reported these changes
        realm.end_logins()
        notices += realm.invite()
    return {"notices": notices}


def _differences(found: Representation, wanted: Representation) -> list[str]:
    """No mail server at all is not covered by the one from before."""
    loses_mail = wanted.get("smtpServer") == {} and found.get("smtpServer")
    return [*differing(found, wanted), *(["smtpServer"] if loses_mail else [])]


def _with_password(host: Host, realm: Representation) -> Representation:
    password = host.params["smtp_password"]
    return {**realm, "smtpServer": {**realm["smtpServer"], "password": password}} if password else realm


def _fingerprint(host: Host, password: str) -> str:
    """Keycloak never shows a password again, so this is kept beside it and compared."""
    return hmac.new(host.params["setup_secret"].encode(), password.encode(), "sha256").hexdigest()


def _converge_master(host: Host, admin: Admin, master: Representation) -> None:
    if (differences := differing(master, host.params["master"])) and host.change("realm master", "update", differences):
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
            self._put("federation", "/components", found, whole, differing(found, wanted) or ["bindCredential"])
        elif _BIND_MARK not in found["config"] and not self.host.check:
            # Nothing tells whether a federation with no fingerprint has this password, so no change is claimed.
            self.ask("PUT", f"/components/{parent}", {**found, **whole})
        with self.host.within(is_new=not found):  # Keycloak gives a new one mappers of its own
            self._converge_mappers(parent)

    def _converge_mappers(self, parent: str) -> None:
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

    def converge_provider(self) -> list[str]:
        broker = Broker(self.ask, self.host.change)
        if not (provider := self.params["provider"]):
            broker.withdraw()
            return []
        secret = self.params["provider_secret"] or ""
        try:
            silence = broker.converge({**provider, "client_secret": secret}, _fingerprint(self.host, secret))
        except Refusal as refusal:
            if not (self.host.check or self.params["in_a_restore"]):
                raise
            self.host.change("identity provider", "update")  # Keycloak may be still to get its proxy
            return [str(refusal)]
        return [silence] if silence else []

    def _user(self, name: str) -> str:
        return f"/users/f:{self.params['federation']['id']}:{quote(name)}"

    def end_logins(self) -> None:
        for person in SIGN_OUTS.glob("*"):
            self.ask("POST", f"{self._user(person.name)}/logout")
            person.unlink()

    def invite(self) -> list[str]:
        """One that fails is left for the next run."""
        failed = {}
        for person in sorted(INVITATIONS.glob("*")) if "smtpServer" in self.params["realm"] else ():
            try:
                if (user := self.ask("GET", self._user(person.name)))["enabled"] and user.get("email"):
                    path = f"{self._user(person.name)}/execute-actions-email?lifespan={_INVITATION_LIFE}"
                    self.ask("PUT", path, ["UPDATE_PASSWORD"])
                person.unlink()
            except Refusal as refusal:
                failed[person.name] = refusal
                if len(failed) == _INVITATIONS_TRIED:
                    break
        return [f"The invitation to {name} waits for the next apply. {cause}" for name, cause in failed.items()]

    def _put(
        self, resource: str, path: str, found: Representation | None, wanted: Representation, named: Sequence[str] = ()
    ) -> None:
        differences = named or differing(found, wanted)
        if not self.host.change(resource, "update" if found else "create", differences if found else ()):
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
