"""People and groups in the OpenLDAP on this host."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..module_utils.directory import (
    BASE,
    GROUPS,
    PEOPLE,
    RECORD,
    Directory,
    Entry,
    access,
    differences,
    person,
    person_dn,
)
from ..module_utils.host import Host, execute
from ..module_utils.ledger import INVITATIONS, SIGN_OUTS
from ..module_utils.process import Refusal
from ..module_utils.unseen import first_contact, is_still_to_make

DOCUMENTATION = """
module: directory
short_description: Converge the directory's people, groups and readers
description:
  - Who is no longer listed keeps their entry, disabled and in the locked-out group alone.
  - The institution's people, and their places in groups, are left to the registrar.
options:
  url: {description: The local socket., required: true}
  people: {description: The view lookup's accounts and groups and disabled and access_groups., required: true}
  realm: {description: The Kerberos realm that has the passwords., required: true}
  locked_out: {description: The group of those who are not listed., required: true}
  invites: {description: Whether a new person with an address is sent a link., type: bool, required: true}
  readers: {description: Password hashes by service., type: dict, required: true}
  former_readers: {description: Those that a rotation has yet to take from the services., type: dict, required: true}
"""

_ARGUMENTS = {
    "url": {"required": True},
    "people": {"required": True, "no_log": True},
    "realm": {"required": True},
    "locked_out": {"required": True},
    "invites": {"type": "bool", "required": True},
    **{name: {"type": "dict", "required": True, "no_log": True} for name in ("readers", "former_readers")},
}
_COLLECTIONS = f"ou=collections,{BASE}"
_SERVICES = f"ou=services,{BASE}"
_NAME_ADVICE = "Choose another for the user or organization. institution.people has settings for that person."
_NOBODY = "cn=empty-membership-placeholder"  # a group needs a member, and Keycloak knows this one


def converge(host: Host) -> None:
    with first_contact(host, "the directory"):
        directory = None if is_still_to_make(host, "openldap", "openldap") else Directory(host.params["url"])
    found = directory.entries() if directory else {}
    theirs = {name: entry for name, entry in found.items() if RECORD in entry}
    _refuse_clashes(host.params, theirs)
    wanted = dict(_wanted(host.params, {name: entry for name, entry in found.items() if name not in theirs}))
    for name, entry in wanted.items():
        before = found.get(name, {})
        if "member" in entry:
            entry["member"] += theirs.keys() & {*before.get("member", [])} if name.endswith(GROUPS) else ()
        differing = differences(before, entry)
        is_invited = host.params["invites"] and not before and entry.get("mail") and entry["dmsEnabled"] == ["TRUE"]
        if is_invited and host.change(f"invitation to {entry['uid'][0]}", "send"):
            _leave_for_keycloak(INVITATIONS, entry)
        named = _named(before, differing) if before else []
        if differing and host.change(_label(name), "update" if before else "create", named) and directory:
            if before and "dmsEnabled" in differing:
                _leave_for_keycloak(SIGN_OUTS, before)
            directory.write(name, differing, exists=bool(before))
    for name in found:
        can_go = name.partition(",")[2] in (GROUPS, _COLLECTIONS, _SERVICES)
        if can_go and name not in wanted and host.change(_label(name), "delete") and directory:
            directory.delete(name)


def _named(before: Entry, differing: Entry) -> list[str]:
    found, wanted = ({*entry.get("member", [])} - {_NOBODY} for entry in (before, differing))
    moves = [("has", found - wanted), ("lacks", wanted - found)] if "member" in differing else []
    members = [f"{verb} {name.partition(',')[0].partition('=')[2]}" for verb, names in moves for name in sorted(names)]
    return [*(key for key in differing if key != "member"), *members]


def _leave_for_keycloak(folder: Path, entry: Entry) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / entry["uid"][0]).touch()


def _refuse_clashes(params: dict[str, Any], theirs: dict[str, Entry]) -> None:
    people = json.loads(params["people"])
    for name in (*people["accounts"], *people["disabled"], *people["groups"]):
        if person_dn(name) in theirs:
            raise Refusal(f"{name} is the name of a person from the institution.\n  {_NAME_ADVICE}")
    if "registrar" not in params["readers"] and any(entry["dmsEnabled"] == ["TRUE"] for entry in theirs.values()):
        raise Refusal(
            "People from the institution have open accounts, which nothing would close.\n"
            "  Put institution back with entitled: [], apply, and then take it out."
        )


def _label(name: str) -> str:
    return f"ldap:{name.removesuffix(f',{BASE}')}"


def _wanted(params: dict[str, Any], found: dict[str, Entry]) -> Iterator[tuple[str, Entry]]:
    yield BASE, {"objectClass": ["domain"], "dc": ["dms"]}
    for unit in (PEOPLE, GROUPS, _COLLECTIONS, _SERVICES):
        yield unit, {"objectClass": ["organizationalUnit"], "ou": [_label(unit).partition("=")[2]]}
    for name, hashed in params["readers"].items():
        classes = ["applicationProcess", "simpleSecurityObject"]
        accepted = sorted({hashed, params["former_readers"][name]})
        yield f"cn={name},{_SERVICES}", {"objectClass": classes, "cn": [name], "userPassword": accepted}

    people = json.loads(params["people"])
    known = [entry["uid"][0] for entry in found.values() if "dmsEnabled" in entry]
    gone = sorted({*known, *people["disabled"]} - {*people["accounts"]})
    for name in gone:
        described = {} if name in known else person(name, name, None)
        yield person_dn(name), {**described, **access(name, None)}
    for name, account in people["accounts"].items():
        yield person_dn(name), {**person(name, account["name"], account["email"]), **access(name, params["realm"])}
    for name, members in {params["locked_out"]: gone, **people["groups"]}.items():
        yield f"cn={name},{GROUPS}", _group(name, [*map(person_dn, members)])
    for name, members in people["access_groups"].items():
        listed = [f"cn={m},{GROUPS}" if m in people["groups"] else person_dn(m) for m in members]
        yield f"cn={name},{_COLLECTIONS}", _group(name, listed)


def _group(name: str, members: list[str]) -> Entry:
    return {"objectClass": ["groupOfNames"], "cn": [name], "member": sorted({*members}) or [_NOBODY]}


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
