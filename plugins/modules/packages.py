"""Packages from the host's apt sources."""

from __future__ import annotations

import os
import time
from pathlib import Path

from ..module_utils import systemd
from ..module_utils.host import Host, execute
from ..module_utils.ledger import Ledger
from ..module_utils.process import Refusal, run

DOCUMENTATION = """
module: packages
short_description: Install packages without letting them start with their default settings
description: Asks apt only when something is missing, and finishes an installation that was cut short.
options:
  names: {description: The packages., type: list, elements: str, required: true}
  held_units: {description: Units that must not run until a role has written them., type: list, elements: str}
"""

_ARGUMENTS = {
    "names": {"type": "list", "elements": "str", "required": True},
    "held_units": {"type": "list", "elements": "str", "default": []},
}
_QUIET = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}
_APT = (
    "apt-get",
    "--quiet",
    "--yes",
    "-o",
    "DPkg::Lock::Timeout=600",
    "-o",
    "DPkg::Options::=--force-confold",
)


def converge(host: Host) -> None:
    listing = run("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n").stdout.splitlines()
    statuses = dict(line.split() for line in listing)
    _hold(host, host.params["held_units"])
    missing = [name for name in host.params["names"] if statuses.get(name) != "installed"]
    for name in missing:
        host.change(f"package {name}", "install")
    if missing and not host.check:
        if set(statuses.values()) - {"installed", "config-files", "not-installed"}:
            run("dpkg", "--configure", "--pending", "--force-confold", env=_QUIET, check=False)  # apt mends the rest
        _update()
        run(*_APT, "install", "--fix-broken", "--no-install-recommends", *missing, env=_QUIET)


def _update() -> None:
    """A fresh image runs an update of its own, and apt's lock timeout does not cover the lists."""
    deadline = time.monotonic() + 600
    while "Could not get lock" in (done := run(*_APT, "update", env=_QUIET, check=False)).stderr:
        if time.monotonic() > deadline:
            break
        time.sleep(2)
    if done.returncode:
        raise Refusal(f"apt-get update failed:\n{done.stderr.strip()}")


def _hold(host: Host, units: list[str]) -> None:
    """Mask each unit. The role's own unit file then takes the place of the mask."""
    paths = {unit: Path(f"/etc/systemd/system/{unit}.service") for unit in units}
    unheld = [unit for unit, path in paths.items() if not os.path.lexists(path)]
    for unit, state in systemd.states(unheld).items():
        if state["ActiveState"] == "active":
            raise Refusal(f"This machine already runs {unit}, which the platform would take over.\n  Stop it first.")
    if unheld and not host.check:
        for unit in unheld:
            Ledger("host").note_file(paths[unit])
            paths[unit].symlink_to(os.devnull)
        run("systemctl", "daemon-reload")


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
