"""Mistakes in collections that no single value shows."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from dmsctl.model.problems import Finding, Unknown
from dmsctl.model.rules import replication_findings
from dmsctl.model.topology import Topology


def path_findings(topology: Topology) -> Iterator[Finding]:
    owners: dict[str, str] = {}
    paths = topology.collection_paths
    for name in sorted(paths, key=lambda name: paths[name].count("/")):
        above = (paths[name], *map(str, PurePosixPath(paths[name]).parents))
        if other := next((owners[folder] for folder in above if folder in owners), None):
            place = "the same folder as" if paths[other] == paths[name] else "inside"
            message = f"collections.{name} ({paths[name]}) is {place} collections.{other} ({paths[other]})."
            yield ("collections", name, "path"), message, "A file can follow only one policy; put them side by side."
        owners.setdefault(paths[name], name)


def member_findings(topology: Topology) -> Iterator[Finding]:
    platform = topology.platform
    groups = {platform.project, *platform.organizations}
    known = sorted({*groups, *platform.users})
    for name, collection in platform.collections.items():
        for key, members in (("read", collection.read), ("write", collection.write)):
            for index, member in enumerate(members):
                path, has = ("collections", name, key, index), f"collections.{name}.{key} has {member}"
                if member not in groups and member not in platform.users:
                    advice = Unknown(member, known)
                    yield path, f"{has}, which is neither an organization nor a user.", advice
                elif member in groups and member in platform.users:
                    yield path, f"{has}, which is both an organization and a user.", "Rename the organization."


def placement_findings(topology: Topology) -> Iterator[Finding]:
    for name, collection in topology.platform.collections.items():
        if (collection.read or collection.write) and "keycloak" not in topology.services:
            message = f"collections.{name} has readers or writers, and no host runs keycloak."
            yield ("collections", name), message, "Add keycloak to a host's services; HDFS gets its groups there."
        yield from replication_findings(topology, ("collections", name, "replication"), collection.replication or 1)
