"""The host's half of the claim action."""

from __future__ import annotations

import ipaddress
import json
import os
import platform
import time
from pathlib import Path
from typing import Any

from ..module_utils.host import LOCK, MARK, RELEASES, Host, execute
from ..module_utils.paths import BACKUP_SETTINGS, RESTORING
from ..module_utils.process import Refusal, run
from ..module_utils.unseen import volume_is_away

DOCUMENTATION = """
module: claim
short_description: Check that a host is this environment's, lock it, and describe it
description: The lock names its holder, and expires when its run has been quiet for half an hour.
"""

_LEASE = 30 * 60
_SYSTEMS = ("debian 12", "debian 13", "ubuntu 22.04", "ubuntu 24.04")
_ARGUMENTS = {
    "state": {"choices": ["claimed", "released"], "required": True},
    "environment_id": {},
    "name": {"required": True},
    "mark_format": {"type": "int"},
    "admin_networks": {"type": "list", "elements": "str"},
    "device": {},
    "holder": {"type": "dict"},
    "ended_run": {},
}


def claim(host: Host) -> dict[str, Any]:
    params = host.params
    holder = json.loads(LOCK.read_bytes()) if LOCK.exists() else None
    ours = holder and holder["run"] in (params["holder"]["run"], params["ended_run"])
    if params["state"] == "released":
        if ours and not host.check:
            LOCK.unlink()
        return {"held_by": None if ours else holder}

    found = {**_describe(params["device"]), "volume_is_away": volume_is_away(host)}
    _refuse_unfit(params, found)
    if not host.check:
        if holder and not ours and (quiet := time.time() - LOCK.stat().st_mtime) < _LEASE:
            raise Refusal(
                f"{holder['who']} has been changing this platform since {holder['since']}.\n"
                f"  Wait for that run. If it has died, its lock ends in {(_LEASE - quiet) / 60:.0f} minutes, "
                f"or when you remove {LOCK} from the hosts.",
                held_by=holder,
            )
        draft = LOCK.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps({**params["holder"], "since": time.strftime("%F %T %Z")}))
        if holder:
            LOCK.unlink()
        try:
            os.link(draft, LOCK)  # fails if another run was faster
        finally:
            draft.unlink()
    return found


def _describe(device: str | None) -> dict[str, Any]:
    system = platform.freedesktop_os_release()
    return {
        "system": f"{system['ID']} {system.get('VERSION_ID')}",
        "codename": system.get("VERSION_CODENAME"),
        "memory": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        "home": str(Path(f"~{os.environ.get('SUDO_USER', 'root')}").expanduser()),
        "ssh_port": int(connection[2]) if (connection := _ssh_client()) else None,  # a forward may dial another
        "volume_in_use": bool(device) and run("blkid", "--probe", device, check=False).returncode == 0,
        "clock": time.time(),
        "mark": json.loads(MARK.read_bytes()) if MARK.exists() else None,
        "backs_up": BACKUP_SETTINGS.exists(),
        "restoring": RESTORING.exists(),
        "releases": sorted(str(path) for path in RELEASES.glob("[!.]*")),
    }


def _refuse_unfit(params: dict[str, Any], found: dict[str, Any]) -> None:
    if found["system"] not in _SYSTEMS or platform.machine() != "x86_64":
        raise Refusal(f"It runs {found['system']} on {platform.machine()}.\n  Use {', '.join(_SYSTEMS)} on x86_64.")
    if mark := found["mark"]:
        if mark["format"] > params["mark_format"]:
            raise Refusal("A newer dmsctl set this host up.\n  Upgrade dmsctl.")
        if mark["environment"] != params["environment_id"]:
            raise Refusal(
                f"This machine belongs to the environment with the ID {mark['environment']}.\n"
                "  Use another machine or, if this is that environment, put its environment.id back."
            )
        if mark["host"] != params["name"]:
            raise Refusal(
                f"This machine is the platform's {mark['host']}.\n  Check its address; hosts keep their names."
            )
    networks = [ipaddress.ip_network(network) for network in params["admin_networks"]]
    if (
        networks
        and (client := next(iter(_ssh_client()), None))
        and not any(ipaddress.ip_address(client) in net for net in networks)
    ):
        raise Refusal(f"You connect from {client}, which the firewall would shut out.\n  Add it to ssh_from.")


def _ssh_client() -> list[str]:
    """Return the client's address and port, and our port. sudo drops SSH_CLIENT, so look further up."""
    pid = os.getpid()
    while pid > 1:
        for variable in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
            if variable.startswith(b"SSH_CLIENT="):
                return variable.partition(b"=")[2].decode().split()
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return []


if __name__ == "__main__":
    execute(claim, _ARGUMENTS, reads_only=True)
