"""People and groups in the OpenLDAP on this host."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from ..module_utils import systemd
from ..module_utils.host import Host, execute
from ..module_utils.ledger import SIGN_OUTS
from ..module_utils.process import Refusal

DOCUMENTATION = """
module: directory
short_description: Converge the directory's people, groups and readers
description: Who is no longer listed keeps their entry, disabled and in the locked-out group alone.
options:
  url: {description: The local socket., required: true}
  people: {description: The view lookup's accounts and groups and disabled and access_groups., required: true}
  realm: {description: The Kerberos realm that has the passwords., required: true}
  locked_out: {description: The group of those who are not listed., required: true}
  readers: {description: Password hashes by service., type: dict, required: true}
  former_readers: {description: Those that a rotation has yet to take from the services., type: dict, required: true}
"""

_ARGUMENTS = {
    "url": {"required": True},
    "people": {"required": True, "no_log": True},
    "realm": {"required": True},
    "locked_out": {"required": True},
    **{name: {"type": "dict", "required": True, "no_log": True} for name in ("readers", "former_readers")},
}
_BASE = "dc=dms"
_PEOPLE = f"ou=people,{_BASE}"
_GROUPS = f"ou=groups,{_BASE}"
_COLLECTIONS = f"ou=collections,{_BASE}"
_SERVICES = f"ou=services,{_BASE}"
_NOBODY = "cn=empty-membership-placeholder"  # a group needs a member, and Keycloak knows this one

Entry = dict[str, list[str]]


def converge(host: Host) -> None:
    running = systemd.states(["openldap"])["openldap"]["ActiveState"] == "active"
    directory = Directory(host.params["url"]) if running or not host.check else None
    found = directory.entries() if directory else {}
    wanted = dict(_wanted(host.params, found))
    for name, entry in wanted.items():
        before = found.get(name, {})
        differing = {key: values for key, values in entry.items() if {*values} != {*before.get(key, [])}}
        if differing and host.change(_label(name), "update" if before else "create") and directory:
            if before and "dmsEnabled" in differing:
                SIGN_OUTS.mkdir(parents=True, exist_ok=True)
                (SIGN_OUTS / before["uid"][0]).touch()
            directory.write(name, differing, exists=bool(before))
    for name in found:
        can_go = name.partition(",")[2] in (_GROUPS, _COLLECTIONS, _SERVICES)
        if can_go and name not in wanted and host.change(_label(name), "delete") and directory:
            directory.delete(name)


def _label(name: str) -> str:
    return f"ldap:{name.removesuffix(f',{_BASE}')}"


def _wanted(params: dict[str, Any], found: dict[str, Entry]) -> Iterator[tuple[str, Entry]]:
    yield _BASE, {"objectClass": ["domain"], "dc": ["dms"]}
    for unit in (_PEOPLE, _GROUPS, _COLLECTIONS, _SERVICES):
        yield unit, {"objectClass": ["organizationalUnit"], "ou": [_label(unit).partition("=")[2]]}
    for name, hashed in params["readers"].items():
        classes = ["applicationProcess", "simpleSecurityObject"]
        accepted = sorted({hashed, params["former_readers"][name]})
        yield f"cn={name},{_SERVICES}", {"objectClass": classes, "cn": [name], "userPassword": accepted}

    people = json.loads(params["people"])
    known = [entry["uid"][0] for entry in found.values() if "dmsEnabled" in entry]
    gone = sorted({*known, *people["disabled"]} - {*people["accounts"]})
    for name in gone:
        described = {} if name in known else _person(name, name, None)
        yield f"uid={name},{_PEOPLE}", {**described, "dmsEnabled": ["FALSE"], "userPassword": []}
    for name, account in people["accounts"].items():
        access = {"dmsEnabled": ["TRUE"], "userPassword": [f"{{SASL}}{name}@{params['realm']}"]}
        yield f"uid={name},{_PEOPLE}", {**_person(name, account["name"], account["email"]), **access}
    for name, members in {params["locked_out"]: gone, **people["groups"]}.items():
        yield f"cn={name},{_GROUPS}", _group(name, [f"uid={member},{_PEOPLE}" for member in members])
    for name, members in people["access_groups"].items():
        listed = [f"cn={m},{_GROUPS}" if m in people["groups"] else f"uid={m},{_PEOPLE}" for m in members]
        yield f"cn={name},{_COLLECTIONS}", _group(name, listed)


def _group(name: str, members: list[str]) -> Entry:
    return {"objectClass": ["groupOfNames"], "cn": [name], "member": sorted({*members}) or [_NOBODY]}


def _person(name: str, shown: str, email: str | None) -> Entry:
    names = {"uid": [name], "cn": [shown], "sn": [shown]}
    return {"objectClass": ["inetOrgPerson", "dmsAccount"], **names, "mail": [email] if email else []}


class Directory:
    def __init__(self, url: str) -> None:
        import ldap  # in check mode it may not be installed yet

        self._ldap, self._connection = ldap, ldap.initialize(url)
        self._ask("sasl_external_bind_s")

    def entries(self) -> dict[str, Entry]:
        try:
            listing = self._connection.search_s(_BASE, self._ldap.SCOPE_SUBTREE)
        except self._ldap.NO_SUCH_OBJECT:
            return {}
        return {
            name: {key: [value.decode(errors="replace") for value in values] for key, values in entry.items()}
            for name, entry in listing
        }

    def write(self, name: str, entry: Entry, exists: bool) -> None:
        attributes = [(key, [value.encode() for value in values]) for key, values in entry.items()]
        if exists:
            self._ask("modify_s", name, [(self._ldap.MOD_REPLACE, *attribute) for attribute in attributes])
        else:
            self._ask("add_s", name, attributes)

    def delete(self, name: str) -> None:
        self._ask("delete_s", name)

    def _ask(self, operation: str, *arguments: Any) -> None:
        try:
            getattr(self._connection, operation)(*arguments)
        except self._ldap.LDAPError as error:
            reason = " ".join(error.args[0].get(key, "") for key in ("desc", "info"))
            raise Refusal(f"OpenLDAP refused {arguments[0] if arguments else 'root'}: {reason}") from None


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
