"""Mistakes in clusters, sources and standing transfers that no single value shows."""

from collections.abc import Iterator
from pathlib import Path

from ansible_collections.dms.platform.extensions.transfers import addresses
from dmsctl.model.certificates import ca_findings
from dmsctl.model.problems import Finding, KeyPath, Unknown, dotted
from dmsctl.model.sections.transfers import Source, SshServer
from dmsctl.model.topology import Topology

_SCAN = "Take it from the site's documentation, or from ssh-keyscan, and compare it with the published fingerprint."
_KINDS_FOR = {
    "endpoint": ("s3",),
    "region": ("s3",),
    "host_key": ("sftp",),
    "ca": ("https", "s3"),
    "key": ("sftp",),
    "token": ("https", "http"),
}
_SERVICE_FOR = {"hdfs": "namenode", "ckan": "ckan"}


def findings(topology: Topology, folder: Path) -> Iterator[Finding]:
    platform = topology.platform
    for name, cluster in platform.hpc.items():
        yield from _key_findings(topology, ("hpc", name), cluster)
        if cluster.jump:
            yield from _key_findings(topology, ("hpc", name, "jump"), cluster.jump)
    members = dict.fromkeys(sorted({platform.project, *platform.organizations, *platform.users}))
    for name, source in platform.sources.items():
        yield from _source_findings(("sources", name), source, folder)
        for index, member in enumerate(source.read):
            if member not in members:
                message = f"sources.{name}.read has {member}, which is neither an organization nor a user."
                yield ("sources", name, "read", index), message, Unknown(member, members)
    for name in platform.transfers:
        yield from _standing_findings(topology, name)


def _key_findings(topology: Topology, path: KeyPath, server: SshServer) -> Iterator[Finding]:
    if not server.host_key and not topology.lab_host(server.host):
        yield (*path, "host_key"), f"{dotted(path)} has no host_key, so anybody could pose as {server.host}.", _SCAN


def _source_findings(path: KeyPath, source: Source, folder: Path) -> Iterator[Finding]:
    kind, name = addresses.parse(source.url).kind, dotted(path)
    for key, kinds in _KINDS_FOR.items():
        if kind not in kinds and (source.login == key or getattr(source, key, None)):
            setting = "login" if source.login == key else key
            yield (*path, setting), f"{name} is {kind}://, which takes no {key}.", "Take it out."
    if kind == "sftp" and not source.host_key:
        yield (*path, "host_key"), f"{name} has no host_key.", _SCAN
    if source.login in ("password", "key") and not source.user:
        yield (*path, "login"), f"{name} has a {source.login} and no user.", "Add user."
    yield from ca_findings((*path, "ca"), folder, source.ca)


def _standing_findings(topology: Topology, name: str) -> Iterator[Finding]:
    platform = topology.platform
    transfer = platform.transfers[name]
    if transfer.user not in platform.users:
        message = f"transfers.{name}.user is {transfer.user}, who is not under users."
        yield ("transfers", name, "user"), message, Unknown(transfer.user, platform.users)
    source, target = addresses.parse(transfer.source), addresses.parse(transfer.target)
    for side, address in (("source", source), ("target", target)):
        section = {"hpc": "hpc", "source": "sources"}.get(address.kind)
        if section and address.name not in (known := getattr(platform, section)):
            message = f"transfers.{name}.{side} names {address.name}, which is not under {section}."
            yield ("transfers", name, side), message, Unknown(address.name, known)
    if source.holds(target):
        message = f"transfers.{name}.target is inside its source, so it would copy its own copies."
        yield ("transfers", name, "target"), message, "Put them side by side."


def placement_findings(topology: Topology) -> Iterator[Finding]:
    for name, transfer in topology.platform.transfers.items():
        for side in ("source", "target"):
            service = _SERVICE_FOR.get(addresses.parse(getattr(transfer, side)).kind)
            if service and service not in topology.services:
                message = f"transfers.{name}.{side} needs {service}, which no host runs."
                yield ("transfers", name, side), message, f"Add {service} to a host's services."
