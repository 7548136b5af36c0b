"""The host's half of the package_closure action."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from ..module_utils.apt import file_of, private_apt, steps_of
from ..module_utils.host import Host, execute
from ..module_utils.process import run

DOCUMENTATION = """
module: package_closure
short_description: Download packages with all that they need on a fresh image, and their index, into one tar file
description: It installs nothing, and leaves the host's own lists and downloads as they are.
"""

_ARGUMENTS = {"names": {"type": "list", "elements": "str", "required": True}, "archive": {"required": True}}
_AS_IF_NOTHING_WERE_INSTALLED = {
    "Dir::State::status": "/dev/null",
    "Dir::Cache::pkgcache": "pkgcache.bin",  # some images turn it off, and each call would read all lists again
    "APT::Architectures": "amd64",
    "APT::Update::Error-Mode": "any",  # or a source that is down would leave its fixes out
    "Acquire::Languages": "none",
    "Acquire::Retries": "3",
}
_SMALL = 1 << 20
_FOR_DEVELOPERS = ("debug", "devel", "doc", "libdevel")

Record = dict[str, str]


def gather(host: Host) -> None:
    with private_apt(_AS_IF_NOTHING_WERE_INSTALLED) as (folder, options):
        apt = ("apt-get", "--quiet", *options)
        run(*apt, "update")
        needed = {step.package for step in steps_of(*apt, "install", "--no-install-recommends", *host.params["names"])}
        available = _records(run("apt-cache", *options, "dumpavail").stdout)
        names = sorted(needed | _companions(needed, available))
        (downloads := folder / "downloads").mkdir()
        shutil.chown(downloads, "_apt")
        run("env", f"--chdir={downloads}", *apt, "download", *names)
        for file in list(downloads.iterdir()):
            file.rename(downloads / file_of(file.name.partition("_")[0]))
        _write_index([available[name] for name in names], downloads / "Packages")
        run("tar", "--create", "--file", host.params["archive"], "--directory", downloads, ".")


def _companions(needed: set[str], available: dict[str, Record]) -> set[str]:
    """Return what an image may have that must change version together with something needed, as udev with libudev1.

    That is whatever this host has from the same sources, and the small packages that another image might add.
    """
    installed = set(run("dpkg-query", "--show", "--showformat=${Package}\n").stdout.split())
    sources = {_source(available[name]) for name in needed}

    def is_likely(record: Record) -> bool:
        tied_to = re.findall(r"([^\s,|:]+)(?::any)? \((?:=|<<|<=) ", record.get("Depends", ""))
        for_users = record.get("Section", "").rpartition("/")[2] not in _FOR_DEVELOPERS
        return for_users and int(record["Size"]) < _SMALL and not needed.isdisjoint(tied_to)

    kin = {name: record for name, record in available.items() if _source(record) in sources}
    return {name for name, record in kin.items() if name in installed or is_likely(record)}


def _source(record: Record) -> str:
    return record.get("Source", record["Package"]).split()[0]


def _records(listing: str) -> dict[str, Record]:
    """Read each field's first line. Only descriptions and tags have more."""
    records = (dict(re.findall(r"(?m)^([\w-]+): (.*)", stanza)) for stanza in listing.split("\n\n"))
    return {record["Package"]: record for record in records if record.get("Architecture") in ("amd64", "all")}


def _write_index(records: list[Record], file: Path) -> None:
    stanzas = ({**record, "Filename": file_of(record["Package"])} for record in records)
    file.write_text("\n".join("".join(f"{key}: {value}\n" for key, value in stanza.items()) for stanza in stanzas))


if __name__ == "__main__":
    execute(gather, _ARGUMENTS, reads_only=True)
