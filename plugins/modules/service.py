"""The host's half of the service action."""

from __future__ import annotations

import base64
import hashlib
import re
from pathlib import Path
from typing import Any

from ..module_utils import accounts, files, firewall, probes, settling, systemd
from ..module_utils.host import RELEASES, Host, execute
from ..module_utils.ledger import Ledger
from ..module_utils.process import Refusal, run

DOCUMENTATION = """
module: service
short_description: Converge a service's account, folders, files and units
description: A unit restarts when the files that it started with differ from those on disk.
"""

_ACCESS = {"path": {"required": True}, "owner": {"default": "root"}, "group": {"default": "root"}}
_FILE = {
    "mode": {"default": "0644"},
    "content": {"no_log": True},
    "link": {},
    "secret": {"type": "bool"},
    "as_before": {"type": "bool"},
}
_ARGUMENTS = {
    "name": {"required": True},
    "account": {},
    "groups": {"type": "list", "elements": "str"},
    "has_volume": {"type": "bool"},
    "directories": {"type": "list", "elements": "dict", "options": {**_ACCESS, "mode": {"required": True}}},
    "files": {"type": "list", "elements": "dict", "options": {**_ACCESS, **_FILE}},
    "units": {"type": "list", "elements": "dict"},
    "planned": {"type": "dict", "default": {}, "no_log": True},
    "restart": {"type": "bool", "default": False},
    "namenodes": {"type": "list", "elements": "str"},
    "timeout": {"type": "int"},
}


def converge(host: Host) -> dict[str, Any]:
    params, ledger = host.params, Ledger(host.params["name"])
    if not host.check:
        _require_releases(params)
    if params["account"]:
        accounts.converge_account(host, ledger, params["account"])
        accounts.converge_membership(host, params["account"], params["groups"])
    for directory in params["directories"]:
        files.converge_directory(host, ledger, directory, params["has_volume"])
    for file in params["files"]:
        if file["as_before"]:
            files.put_back(host, ledger, Path(file["path"]))
        else:
            files.converge_file(host, ledger, file)

    for unit in params["units"]:
        _remove_overrides(host, ledger, unit)
    names = [unit["name"] for unit in params["units"]]
    states = systemd.states(names)
    outdated = [name for name, state in states.items() if state["NeedDaemonReload"] == "yes"]
    if not host.check and (outdated or any(state["LoadState"] != "loaded" for state in states.values())):
        run("systemctl", "daemon-reload")
        states = systemd.states(names)
    for unit in params["units"]:
        if not _converge_unit(host, ledger, unit, states[unit["name"]]):
            return {"stale": True}
    return {}


def _require_releases(params: dict[str, Any]) -> None:
    """A unit that runs must not be stopped for a program that is not there."""
    unit_files = {unit["reads"][0] for unit in params["units"]}
    for text in (base64.b64decode(file["content"]).decode() for file in params["files"] if file["path"] in unit_files):
        for release in re.findall(rf"{RELEASES}/[\w.+-]+", text):
            if not Path(release).exists():
                raise Refusal(f"{release} is not on this host yet.\n  Apply the host role too.")


def _remove_overrides(host: Host, ledger: Ledger, unit: dict[str, Any]) -> None:
    for path in systemd.overrides(unit["name"]):
        if host.change(path, "disable", [f"it overrides {unit['name']}"]):
            Path(unit["record"]).unlink(missing_ok=True)  # first, so that a killed run leaves the restart due
            ledger.note_file(path)
            files.set_aside(path)
            run("systemctl", "daemon-reload")


def _converge_unit(host: Host, ledger: Ledger, unit: dict[str, Any], state: dict[str, str]) -> bool:
    """Return False, with the unit as it was, if it must first get its turn to restart."""
    name = unit["name"]
    if not systemd.is_enabled(name) and host.change(name, "enable"):
        ledger.note("unit", name)
        run("systemctl", "enable", "--no-reload", name)
    verb, reasons = _verb(host, unit, state)
    for file in host.params["files"] if not verb else ():  # a start loads them anyway
        if file["path"].endswith(".nft") and file["path"] in unit["reads"]:
            firewall.converge_table(host, base64.b64decode(file["content"]).decode())
    needs_turn = verb == "restart" or (verb == "reload" and state["SubState"] != "exited")  # it has a process to lose
    if needs_turn and not (host.params["restart"] or host.check):
        return False
    gate = (name, unit["probe"], host.params["namenodes"], host.params["timeout"])
    strain = settling.before_downtime(*gate) if verb == "restart" and not host.check else {}
    if verb and host.change(name, verb, reasons):
        ledger.note("unit", name)
        state = systemd.control("reload" if verb == "reload" else "restart", name)
    if not host.check:
        probes.wait_until_ready(name, unit["probe"], state, host.params["timeout"])
        settling.after_downtime(*gate, strain)
    return True


def _verb(host: Host, unit: dict[str, Any], state: dict[str, str]) -> tuple[str | None, list[str]]:
    """Return what the unit needs, and why."""
    if state["ActiveState"] not in ("active", "reloading"):
        return "start", []
    record = Path(unit["record"])
    if not record.exists() or systemd.overrides(unit["name"]):
        return "restart", []
    lines = record.read_text().splitlines()
    started_with = {path: digest for digest, path in (line.split("  ", 1) for line in lines)}
    # Java and MIT Kerberos both read a keytab again when it has changed.
    read_once = (path for path in unit["reads"] if not path.endswith(".keytab"))
    differing = [path for path in read_once if started_with.get(path) != _digest(host, path)]
    unit_file = unit["reads"][0]
    if differing:
        verb = "reload" if unit["reloads"] and unit_file not in differing else "restart"
        return verb, [f"it started with another {path}" for path in differing]
    # A unit with no process cannot crash, but what it set up can be undone.
    problem = state["SubState"] == "exited" and probes.problem_of(state, unit["probe"])
    return ("restart", [problem]) if problem else (None, [])


def _digest(host: Host, path: str) -> str | None:
    if path in host.params["planned"]:
        return str(host.params["planned"][path])
    if host.check and {"resource": path, "action": "revert"} in host.changes:
        return "as before"
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if Path(path).exists() else None


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
