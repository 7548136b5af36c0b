"""The host's data volume."""

from __future__ import annotations

import os
import re
import time
from pathlib import Path

from ..module_utils import files, systemd
from ..module_utils.host import Host, execute
from ..module_utils.ledger import Ledger
from ..module_utils.process import Refusal, run
from ..module_utils.unseen import first_contact

DOCUMENTATION = """
module: volume
short_description: Format a blank volume, mount it, and grow its file system
description: A device is formatted only when it has no signature and every sample of it is zero.
options:
  device: {description: A name or pattern that lasts over reboots., required: true}
  path: {description: Where to mount it., required: true}
  owner: {description: The environment and host that its data belongs to., required: true}
"""

_ARGUMENTS = {"device": {"required": True}, "path": {"required": True}, "owner": {"required": True}}
_LABEL = ".owner"
_MB = 1 << 20
_SAMPLES = 64
_SLACK = 128 * _MB  # XFS leaves a last piece unused if it is too small for an allocation group


def converge(host: Host) -> None:
    device, path, ledger = (
        _find(host.params["device"], 0 if host.check else 60),
        Path(host.params["path"]),
        Ledger("volume"),
    )
    mounted = os.path.ismount(path)
    if not Path(device).is_block_device():
        if host.check and not mounted:  # the provider may be about to attach it
            host.change(path, "mount")
            return
        raise Refusal(f"The volume {device} is not attached.\n  Attach it; services stay stopped until then.")
    if mounted and path.stat().st_dev != Path(device).stat().st_rdev:
        raise Refusal(f"{path} is mounted from another device than {device}.\n  apply moves no data; check device.")
    if not mounted:
        if path.exists() and any(path.iterdir()):
            raise Refusal(f"{path} holds data on the root disk, which the volume would hide.\n  Move it away first.")
        _ensure_file_system(host, device)

    unit = f"{str(path).strip('/').replace('/', '-')}.mount"
    files.write_file(host, ledger, Path("/etc/systemd/system", unit), _mount_unit(device, path))
    if systemd.states([unit])[unit]["UnitFileState"] != "enabled" and host.change(unit, "enable"):
        ledger.note("unit", unit)
        run("systemctl", "enable", unit)
    if not mounted:
        if not host.change(path, "mount"):
            return
        files.make_parents(path / _LABEL)
        run("systemctl", "daemon-reload")
        if run("systemctl", "start", unit, check=False).returncode:
            raise Refusal(f"{device} does not mount:\n{systemd.log_of(unit, 8)}")
    _claim(host, ledger, path / _LABEL, unit)
    with first_contact(host, "the volume's size"):
        _grow(host, device, path)


def _find(pattern: str, patience: int) -> str:
    """A volume that has just been attached takes a moment to appear."""
    deadline = time.monotonic() + patience
    while "*" in pattern:
        if found := sorted(str(p) for p in Path(pattern).parent.glob(Path(pattern).name) if "-part" not in p.name):
            return found[0]
        if time.monotonic() > deadline:
            break
        time.sleep(0.2)
    return pattern


def _ensure_file_system(host: Host, device: str) -> None:
    signature = _signature(device)
    if "PTTYPE" not in signature and signature.get("TYPE") in ("xfs", "ext4"):
        if elsewhere := run("findmnt", "--noheadings", "--output=TARGET", "--source", device, check=False).stdout:
            raise Refusal(f"{device} is mounted at {elsewhere.split()[0]}.\n  Unmount it, or name another device.")
        return
    if signature or not _is_blank(device):
        content = signature.get("TYPE") or ("a partition table" if "PTTYPE" in signature else "data of an unknown kind")
        raise Refusal(
            f"{device} holds {content}, so it is not formatted.\n"
            f"  If nothing on it is needed, run on the host: mkfs.xfs -f {device}"
        )
    if host.change(device, "format"):
        run("mkfs.xfs", "-q", "-L", "dms", device)


def _signature(device: str) -> dict[str, str]:
    done = run("blkid", "--probe", "--output=export", device, check=False)
    if done.returncode not in (0, 2):  # 2 means that it found nothing
        raise Refusal(f"{device} cannot be identified, so it is left alone: {done.stderr.strip()}")
    fields = dict(line.split("=", 1) for line in done.stdout.splitlines())
    return {key: value for key, value in fields.items() if key in ("TYPE", "PTTYPE")}


def _is_blank(device: str) -> bool:
    with Path(device).open("rb") as disk:
        last = disk.seek(0, os.SEEK_END) - _MB
        offsets = [*range(0, 16 * _MB, _MB), *(last * n // _SAMPLES for n in range(1, _SAMPLES + 1))]
        return all(not os.pread(disk.fileno(), _MB, offset).strip(b"\0") for offset in offsets)


def _mount_unit(device: str, path: Path) -> str:
    # nofail: the host must boot without its volume, so that someone can log in and see why.
    return (
        "[Unit]\nDescription=Platform data\n\n"
        f"[Mount]\nWhat={device}\nWhere={path}\nOptions=noatime,nodev,nosuid,nofail\n\n"
        "[Install]\nWantedBy=multi-user.target\n"
    )


def _claim(host: Host, ledger: Ledger, label: Path, unit: str) -> None:
    if label.exists() and (owner := label.read_text().strip()) != host.params["owner"]:
        if not host.check:
            run("systemctl", "disable", "--now", unit)
        raise Refusal(f"The volume holds the data of {owner}, not of {host.params['owner']}.\n  Attach the right one.")
    files.write_file(host, ledger, label, f"{host.params['owner']}\n")


def _grow(host: Host, device: str, path: Path) -> None:
    is_xfs = run("findmnt", "--noheadings", "--output=FSTYPE", path).stdout.split()[-1] == "xfs"
    if is_xfs:
        geometry = re.search(
            r"data += +bsize=(?P<size>\d+) +blocks=(?P<count>\d+)", run("xfs_growfs", "-n", path).stdout
        )
    else:
        header = run("dumpe2fs", "-h", device).stdout
        geometry = re.search(r"(?s)\nBlock count: +(?P<count>\d+).*\nBlock size: +(?P<size>\d+)", header)
    assert geometry
    unused = int(run("blockdev", "--getsize64", device).stdout) - int(geometry["size"]) * int(geometry["count"])
    if unused > _SLACK and host.change(path, "grow"):
        run(*(("xfs_growfs", path) if is_xfs else ("resize2fs", device)))


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
