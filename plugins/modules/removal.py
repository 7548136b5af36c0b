"""Taking services off a host, by their ledgers."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from ..module_utils.clients import psql
from ..module_utils.host import RELEASES, Host, execute
from ..module_utils.ledger import LEDGERS, Ledger
from ..module_utils.paths import DATA_ROOT
from ..module_utils.postgresql import DROP
from ..module_utils.process import Refusal, run

DOCUMENTATION = """
module: removal
short_description: Remove services with their data, and releases that nothing needs
description: Files that were there before are put back. Packages stay installed.
options:
  keep: {description: The services that stay. With none, the host is given up., type: list, elements: str}
  keep_releases: {description: The paths of the releases that stay., type: list, elements: str}
"""

_ARGUMENTS = {
    "keep": {"type": "list", "elements": "str", "default": []},
    "keep_releases": {"type": "list", "elements": "str", "default": []},
}
_LAST = ("volume", "host")  # the others' data is on the volume, and the host's mark allows a second attempt


def remove(host: Host) -> None:
    keep = {*host.params["keep"], *(_LAST if host.params["keep"] else ())}
    names = sorted(
        (path.name for path in LEDGERS.glob("*")), key=lambda name: _LAST.index(name) if name in _LAST else -1
    )
    going = [name for name in names if name not in keep]
    with_data = [name for name in going if any(Path(t).is_relative_to(DATA_ROOT) for t in Ledger(name).entries("tree"))]
    if with_data and "volume" in names and not os.path.ismount(DATA_ROOT):
        raise Refusal(f"The data of {', '.join(with_data)} is on the volume, which is not mounted.\n  Attach it first.")
    ledgers = [Ledger(name) for name in going if host.change(name, "delete")]
    for ledger in ledgers:  # one service may write in another's folder
        if ledger.folder.name not in _LAST:
            _stop(ledger)
    for ledger in ledgers if "postgresql" in keep else ():  # otherwise they go with its folder
        for database in ledger.entries("database"):
            psql(DROP, name=database)
    for release in RELEASES.glob("*"):
        needed = str(release) in host.params["keep_releases"] or _in_use(release, going)
        if not needed and host.change(release, "delete"):
            # Renamed first, so that half a release never passes for a whole one.
            shutil.rmtree(release.rename(release.with_name(f".{release.name}")))
    folders = Ledger("host").entries("folder") if ledgers else []
    for ledger in ledgers:
        _undo(ledger)
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):  # something is still in it
            Path(folder).rmdir()
    if not (keep or host.check):
        for leftover in (RELEASES, LEDGERS):
            shutil.rmtree(leftover, ignore_errors=True)
        run("update-ca-certificates", "--fresh")
        if shutil.which("nft"):
            run("nft", "table inet dms; delete table inet dms")


def _in_use(release: Path, going: list[str]) -> bool:
    """The file may name a new release that no apply has switched to yet."""
    staying = (Ledger(path.name) for path in LEDGERS.glob("*") if path.name not in going)
    paths = (Path(file) for ledger in staying for file in ledger.entries("file"))
    return any(path.is_file() and bytes(release) in path.read_bytes() for path in paths)


def _stop(ledger: Ledger) -> None:
    for unit in ledger.entries("unit"):
        if run("systemctl", "cat", unit, check=False).returncode == 0:
            run("systemctl", "disable", "--now", unit)
        run("systemctl", "reset-failed", unit, check=False)
        Path(f"/run/dms-started-{unit}").unlink(missing_ok=True)


def _undo(ledger: Ledger) -> None:
    if ledger.folder.name == "volume":
        for file in ledger.entries("file"):
            if not file.startswith("/etc/"):  # before it is unmounted
                Path(file).unlink(missing_ok=True)
    _stop(ledger)
    for tree in map(Path, ledger.entries("tree")):
        if tree.exists():
            shutil.rmtree(tree)
    for path in map(Path, reversed(ledger.entries("file"))):
        ledger.put_back(path)
    for account in ledger.entries("account"):
        run("userdel", account, check=False)  # it may be gone after a first attempt
    run("systemctl", "daemon-reload")
    shutil.rmtree(ledger.folder)


if __name__ == "__main__":
    execute(remove, _ARGUMENTS)
