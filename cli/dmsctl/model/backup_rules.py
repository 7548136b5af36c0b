"""Mistakes in the backup section that no single value shows."""

from collections.abc import Iterator
from pathlib import Path

from dmsctl.model.certificates import ca_findings
from dmsctl.model.problems import Finding
from dmsctl.model.repository import kind_of, server_of
from dmsctl.model.topology import Topology

_KINDS_FOR = {"region": ("s3", "swift"), "auth_url": ("swift",), "host_key": ("sftp",), "ca": ("s3", "swift", "rest")}


def findings(topology: Topology, folder: Path) -> Iterator[Finding]:
    if not (backup := topology.platform.backup):
        return
    kind = kind_of(backup.repository)
    for key, kinds in _KINDS_FOR.items():
        if getattr(backup, key) and kind not in kinds:
            yield ("backup", key), f"backup.{key} is for {' and '.join(kinds)}, and this is {kind}.", "Take it out."
    if kind == "swift" and not backup.auth_url:
        yield ("backup", "auth_url"), "backup has no auth_url.", "Give Keystone's address, as in clouds.yaml."
    if kind == "sftp" and not backup.host_key and not topology.lab_host(server_of(backup.repository) or ""):
        yield ("backup", "host_key"), "backup has no host_key.", "Take it from ssh-keyscan, and check its fingerprint."
    yield from ca_findings(("backup", "ca"), folder, backup.ca)
