"""Packages from the host's apt sources, or from a bundle."""

from __future__ import annotations

import os
import shutil
import time
from pathlib import Path
from typing import Any

from ..module_utils import systemd
from ..module_utils.apt import Step, file_of, private_apt, steps_of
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
  index: {description: A bundle's packages. With no archive the module only says which files it wants., type: str}
  archive: {description: A tar file on the host with those files., type: str}
"""

_ARGUMENTS = {
    "names": {"type": "list", "elements": "str", "required": True},
    "held_units": {"type": "list", "elements": "str", "default": []},
    "index": {},
    "archive": {},
}
_SITE_AUTHORITIES = Path("/usr/local/share/ca-certificates/dms-site.crt")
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
_ONLY_THE_BUNDLE = {
    "Dir::Etc::SourceList": "/dev/null",
    "Dir::Etc::SourceParts": "{folder}/empty",
    "Dir::Etc::Preferences": "{folder}/preferences",
    "Dir::Etc::PreferencesParts": "{folder}/empty",
}
# An image that is newer than the bundle has libraries that the bundle's servers refuse. Only those go back.
_EVEN_IF_OLDER = "Package: *\nPin: release a=volatile-packages-file\nPin-Priority: 1001\n"  # --with-source's name


def converge(host: Host) -> dict[str, Any] | None:
    listing = run("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n").stdout.splitlines()
    statuses = dict(line.split() for line in listing)
    _hold(host, host.params["held_units"])
    missing = [name for name in host.params["names"] if statuses.get(name) != "installed"]
    for name in missing:
        host.change(f"package {name}", "install")
    if missing and not host.check:
        if set(statuses.values()) - {"installed", "config-files", "not-installed"}:
            run("dpkg", "--configure", "--pending", "--force-confold", env=_QUIET, check=False)  # apt mends the rest
        install = [*_APT, "install", "--fix-broken", "--no-install-recommends", *missing]
        if host.params["index"]:
            return _from_bundle(install, host.params["index"], host.params["archive"])
        if _SITE_AUTHORITIES.exists() and shutil.which("update-ca-certificates"):  # the mirror's may be among them
            run("update-ca-certificates")
        _update()
        run(*install, env=_QUIET)
    return None


def _from_bundle(install: list[str], index: str, archive: str | None) -> dict[str, Any]:
    with private_apt(_ONLY_THE_BUNDLE) as (folder, options):
        (folder / "Packages").write_text(index)
        (folder / "preferences").write_text(_EVEN_IF_OLDER)
        install = [*install, *options, "--allow-downgrades", "--with-source", str(folder / "Packages")]
        steps = steps_of(*install)
        if not archive:
            return {"wanted": sorted({file_of(step.package) for step in steps if step.version})}
        run("tar", "--extract", "--no-same-owner", "--file", archive, "--directory", folder)
        run(*install, env=_QUIET)
    return {
        "downgraded": [step.package for step in steps if _goes_back(step)],
        "removed": [step.package for step in steps if not step.version],
    }


def _goes_back(step: Step) -> bool:
    older = ("dpkg", "--compare-versions", step.version, "lt", step.installed)
    return bool(step.installed and step.version) and run(*older, check=False).returncode == 0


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
