"""Principals in the KDC on this host."""

from __future__ import annotations

import hmac
import re
from pathlib import Path

from ..module_utils.host import Host, Refusal, execute, run

DOCUMENTATION = """
module: principals
short_description: Create Kerberos principals, and keep services' keys equal to their keytabs
description: A person's password is set once for each value given here, so one that they changed stays.
options:
  database: {description: The KDC's database. In check mode it may not exist yet., required: true}
  people: {description: Passwords by principal., type: dict, required: true}
  services: {description: Passwords by principal., type: dict, required: true}
  seed: {description: Keys the fingerprints of passwords that are kept with the principals., required: true}
  withdraw: {description: Only delete the service principals that we made and no longer want., type: bool}
"""

_ARGUMENTS = {
    "database": {"required": True},
    "people": {"type": "dict", "required": True, "no_log": True},
    "services": {"type": "dict", "required": True, "no_log": True},
    "seed": {"required": True, "no_log": True},
    "withdraw": {"type": "bool", "default": False},
}


def converge(host: Host) -> None:
    if host.params["withdraw"]:
        _withdraw(host)
    else:
        _provide(host)


def _withdraw(host: Host) -> None:
    if not Path(host.params["database"]).exists():
        return
    listed = [name.partition("@")[0] for name in run("kadmin.local", "list_principals", "*/*").stdout.split()]
    for name, (_, fingerprint) in _read([name for name in listed if name not in host.params["services"]]).items():
        if fingerprint and host.change(f"principal {name}", "delete"):
            run("kadmin.local", "delete_principal", "-force", name)


def _provide(host: Host) -> None:
    wanted = {**host.params["services"], **host.params["people"]}
    commands = _commands(host, wanted, _read(list(wanted)) if Path(host.params["database"]).exists() else {})
    if commands and not host.check:
        _kadmin(commands)
        # kadmin exits 0 whatever happens, and its errors may quote a password.
        again = Host(host.module)
        if _commands(again, wanted, _read(list(wanted))):
            raise Refusal(f"The KDC did not accept {again.changes[0]['resource']}.")


def _commands(host: Host, wanted: dict[str, str], found: dict[str, tuple[str, str]]) -> list[str]:
    commands = []
    for name, password in wanted.items():
        fingerprint = hmac.new(host.params["seed"].encode(), f"{name} {password}".encode(), "sha256").hexdigest()[:16]
        quoted = '"' + password.replace('"', '""') + '"'
        is_service = name in host.params["services"]
        if name not in found:
            host.change(f"principal {name}", "create")
            commands.append(f"add_principal -clearpolicy -pw {quoted} {name}")
        elif found[name][1] != fingerprint or (is_service and found[name][0] != "1"):  # someone ran ktadd
            host.change(f"principal {name}", "update")
            commands.append(f"change_password -pw {quoted} {name}")
            commands += [f"modify_principal -kvno 1 {name}"] if is_service else []
        else:
            continue
        commands.append(f"set_string {name} dms:password {fingerprint}")
    return commands


def _read(names: list[str]) -> dict[str, tuple[str, str]]:
    """Return the key version and the password's fingerprint of each principal that exists."""
    listing = _kadmin([f"{verb} {name}" for name in names for verb in ("get_principal", "get_strings")])
    found = {}
    for entry in listing.split("Principal: ")[1:]:
        version, fingerprint = re.search(r"Key: vno (\d+)", entry), re.search(r"dms:password: (\w+)", entry)
        found[entry.partition("@")[0]] = (
            version[1] if version else "",
            fingerprint[1] if fingerprint else "",
        )
    return found


def _kadmin(commands: list[str]) -> str:
    return run("kadmin.local", stdin="\n".join(commands) + "\n").stdout


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
