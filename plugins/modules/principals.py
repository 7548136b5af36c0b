"""Principals in the KDC on this host."""

from __future__ import annotations

import hmac
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..module_utils import roster
from ..module_utils.comparing import contrasted
from ..module_utils.host import Host, Unseen, execute
from ..module_utils.process import Refusal, run
from ..module_utils.unseen import first_contact, volume_is_away

DOCUMENTATION = """
module: principals
short_description: Create Kerberos principals, keep services' keys equal to their keytabs, and lock leavers out
description: A password is set once for each value given here, so one that a person changed stays.
options:
  database: {description: The KDC's database. In check mode it may not exist yet., required: true}
  services: {description: Passwords by principal., type: dict, required: true}
  service_key: {description: The version and type of their keys., type: dict, required: true}
  accounts: {description: Passwords of the platform's own accounts., type: dict, required: true}
  people: {description: The view lookup's passwords and disabled. Only a chosen one replaces another., required: true}
  policy: {description: "Options of kadmin's add_policy, for people's passwords. Times are seconds.", type: dict}
  seed: {description: Keys the fingerprints of passwords that are kept with the principals., required: true}
  withdraw: {description: Only delete the service principals that we made and no longer want., type: bool}
"""

_ARGUMENTS = {
    "database": {"required": True},
    "services": {"type": "dict", "required": True, "no_log": True},
    "service_key": {"type": "dict", "required": True},
    "accounts": {"type": "dict", "required": True, "no_log": True},
    "people": {"required": True, "no_log": True},
    "policy": {"type": "dict", "required": True},
    "seed": {"required": True, "no_log": True},
    "withdraw": {"type": "bool", "default": False},
}
_POLICY = "dms-people"
"""It also tells the file's people from principals that were made by hand."""
_POLICIES = (_POLICY, roster.POLICY)
_POLICY_LABELS = {
    "minlength": "Minimum password length",
    "maxfailure": "Maximum password failures before lockout",
    "failurecountinterval": "Password failure count reset interval",
    "lockoutduration": "Password lockout duration",
}
_SESSION_KEY_TYPE = "aes256-cts-hmac-sha1-96"
"""Every client knows it. By default they would need the type of the service's own key."""


class Principal(NamedTuple):
    key_version: str
    fingerprint: str
    is_person: bool
    is_the_institutions: bool
    is_locked: bool
    expires: bool
    ticket_life: int


def converge(host: Host) -> dict[str, Any]:
    if volume_is_away(host):
        raise Unseen("the principals", "The volume is not mounted.")
    with first_contact(host, "the principals"):
        found, policies = _read() if Path(host.params["database"]).exists() else ({}, {})
    if host.params["withdraw"]:
        for name, principal in found.items():
            unwanted = "/" in name and principal.fingerprint and name not in host.params["services"]
            if unwanted and host.change(f"principal {name}", "delete"):
                run("kadmin.local", "delete_principal", "-force", name)
    elif (commands := list(_commands(host, found, policies))) and not host.check:
        _kadmin(commands)
        # kadmin exits 0 whatever happens, and its errors may quote a password.
        again = Host(host.module)
        if list(_commands(again, *_read())):
            raise Refusal(f"The KDC did not accept {again.changes[0]['resource']}.")
    lives = (found[name].ticket_life for name in host.params["services"] if name in found)
    return {"survey": {"ticket_life": max(lives, default=0)}}


def _commands(host: Host, found: dict[str, Principal], policies: dict[str, dict[str, int]]) -> Iterator[str]:
    yield from _policy_commands(host, policies)
    version, key_option = str(host.params["service_key"]["version"]), f"-e {host.params['service_key']['type']}:normal"
    for name, password in host.params["services"].items():
        exported = name in found and found[name].key_version != version  # someone ran ktadd
        if commands := _password_commands(host, name, password, found.get(name), exported, key_option):
            sessions = f"set_string {name} session_enctypes {_SESSION_KEY_TYPE}"
            yield from [sessions, *commands] if name in found else [commands[0], sessions, *commands[1:]]
            yield f"modify_principal -kvno {version} {name}"
        if name in found and (found[name].is_locked or found[name].expires):
            host.change(f"principal {name}", "enable")
            yield f"modify_principal +allow_tix -expire never -pwexpire never {name}"
    for name, password in host.params["accounts"].items():
        yield from _password_commands(host, name, password, found.get(name))

    people = json.loads(host.params["people"])
    for name in (*people["passwords"], *people["disabled"]):
        if name in found and found[name].is_the_institutions:
            raise Refusal(f"{name} is the name of a person from the institution.\n  Choose another under users.")
    for name, person in people["passwords"].items():
        principal = found.get(name)
        sets_password = not principal or person["chosen"]
        commands = _password_commands(host, name, person["password"], principal) if sets_password else []
        if principal and (principal.is_locked or not principal.is_person):
            host.change(f"principal {name}", "enable")
        elif not commands:
            continue
        yield from [*commands, f"modify_principal -policy {_POLICY} +allow_tix -unlock {name}"]
    for name, principal in found.items():
        has_left = name in people["disabled"] or (principal.is_person and name not in people["passwords"])
        if has_left and not principal.is_locked:
            host.change(f"principal {name}", "disable")
            yield f"modify_principal -allow_tix {name}"


def _policy_commands(host: Host, found: dict[str, dict[str, int]]) -> Iterator[str]:
    options = " ".join(f"-{option} {value}" for option, value in host.params["policy"].items())
    for name in _POLICIES:
        if name not in found:
            host.change(f"password policy {name}", "create")
            yield f"add_policy {options} {name}"
        elif differences := contrasted(found[name], host.params["policy"]):
            host.change(f"password policy {name}", "update", differences)
            yield f"modify_policy {options} {name}"


def _password_commands(
    host: Host, name: str, password: str, principal: Principal | None, in_any_case: bool = False, options: str = ""
) -> list[str]:
    fingerprint = hmac.new(host.params["seed"].encode(), f"{name} {password}".encode(), "sha256").hexdigest()[:16]
    if principal and principal.fingerprint == fingerprint and not in_any_case:
        return []
    host.change(f"principal {name}", "update" if principal else "create", ["key"] if principal else [])
    quoted = '"' + password.replace('"', '""') + '"'
    # A policy would refuse the password that the person has already.
    change = [f"modify_principal -clearpolicy {name}", f"change_password {options} -pw {quoted} {name}"]
    create = [f"add_principal -clearpolicy {options} -pw {quoted} {name}"]
    return [*(change if principal else create), f"set_string {name} dms:password {fingerprint}"]


def _read() -> tuple[dict[str, Principal], dict[str, dict[str, int]]]:
    names = [name.partition("@")[0] for name in run("kadmin.local", "list_principals").stdout.split()]
    questions = (f"{verb} {name}" for name in names for verb in ("get_principal", "get_strings"))
    head, *entries = _kadmin([*(f"get_policy {name}" for name in _POLICIES), *questions]).split("Principal: ")
    policies = {
        entry.split()[0]: {option: _number(entry, label) for option, label in _POLICY_LABELS.items()}
        for entry in head.split("Policy: ")[1:]
    }
    found = {}
    for entry in entries:
        policy = re.findall(r"(?m)^Policy: (\S+)", entry)  # a remark follows the name of one that was deleted
        version, fingerprint = re.search(r"Key: vno (\d+)", entry), re.search(r"dms:password: (\w+)", entry)
        found[entry.partition("@")[0]] = Principal(
            key_version=version[1] if version else "",
            fingerprint=fingerprint[1] if fingerprint else "",
            is_person=_POLICY in policy,
            is_the_institutions=roster.POLICY in policy,
            is_locked="DISALLOW_ALL_TIX" in entry,
            expires=entry.count("xpiration date: [never]") < 2,  # its own, and its password's
            ticket_life=_number(entry, "Maximum ticket life"),
        )
    return found, policies


def _number(entry: str, label: str) -> int:
    """A length of time, which kadmin shows as `0 days 00:10:00`, is in seconds."""
    parts = re.findall(r"\d+", entry.partition(f"{label}: ")[2].partition("\n")[0])
    return sum(int(part) * unit for part, unit in zip(reversed(parts), (1, 60, 3600, 86400), strict=False))


def _kadmin(commands: list[str]) -> str:
    return run("kadmin.local", stdin="\n".join(commands) + "\n").stdout


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
