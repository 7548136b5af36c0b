"""Mistakes that no single value shows."""

from collections.abc import Iterator
from pathlib import Path

from dmsctl.model.ckan_files import read_extension, read_schema
from dmsctl.model.problems import KeyPath, Refused
from dmsctl.model.topology import Topology, names_of
from dmsctl.model.values import format_size
from dmsctl.services import SERVICES

Finding = tuple[KeyPath, str, str]


def host_findings(topology: Topology) -> Iterator[Finding]:
    platform = topology.platform
    keys_by_name: dict[str, str] = {}
    for key, entry in platform.hosts.items():
        for name in names_of(key, entry):
            if (first := keys_by_name.setdefault(name, key)) != key:
                yield (
                    ("hosts", key),
                    f"hosts.{key} and hosts.{first} both make {name}.",
                    "Rename one of them.",
                )
        for service in {service for service in entry.services if entry.services.count(service) > 1}:
            yield ("hosts", key, "services"), f"hosts.{key} lists {service} twice.", "Keep one."
    yield from _lab_findings(topology) if platform.provider == "lab" else _static_findings(topology)


def _lab_findings(topology: Topology) -> Iterator[Finding]:
    for key, entry in topology.platform.hosts.items():
        for field in ("address", "ssh_address", "device"):
            if getattr(entry, field):
                advice = "Take it out, or set provider: static."
                yield ("hosts", key, field), f"hosts.{key}.{field} is set, but the lab chooses it.", advice


def _static_findings(topology: Topology) -> Iterator[Finding]:
    keys_by_address: dict[str, str] = {}
    for key, entry in topology.platform.hosts.items():
        path = ("hosts", key)
        if entry.count:
            advice = "List each host with its own address."
            yield (*path, "count"), f"hosts.{key} has a count, but static hosts exist already.", advice
        elif not entry.address:
            yield path, f"hosts.{key} has no address.", "Add the address at which the other hosts reach it."
        elif (first := keys_by_address.setdefault(entry.address, key)) != key:
            advice = "List a machine once, with all its services."
            yield (*path, "address"), f"hosts.{key} has the same address as hosts.{first}.", advice
        if entry.volume and not entry.device:
            advice = "Add device: /dev/disk/by-id/..., or take volume out to keep the data on the root disk."
            yield (*path, "volume"), f"hosts.{key} has a volume, but no device.", advice


def placement_findings(topology: Topology) -> Iterator[Finding]:
    for name, service in SERVICES.items():
        if not (hosts := topology.running(name)):
            continue
        if service.single and len(hosts) > 1:
            message = f"{name} is on {len(hosts)} hosts: {', '.join(host.name for host in hosts[:5])}."
            yield ("hosts", hosts[1].key, "services"), message, "Keep it on one."
        for missing in (need for need in service.needs if need not in topology.services):
            message = f"{name} needs {missing}, which no host runs."
            yield ("hosts", hosts[0].key, "services"), message, f"Add {missing} to a host's services."
    if 0 < (count := len(topology.running("datanode"))) < topology.replication:
        there = "is 1 DataNode" if count == 1 else f"are {count} DataNodes"
        message = f"hdfs.replication is {topology.replication}, but there {there}."
        yield ("hdfs", "replication"), message, f"Add a DataNode, or set hdfs.replication to {count}."
    for host in topology.running("ckan")[:1]:
        yield from _portal_findings(topology, host.name)


def _portal_findings(topology: Topology, name: str) -> Iterator[Finding]:
    host, ckan = topology.hosts[name], topology.platform.ckan
    volume = host.entry.volume
    if volume and "max_upload" in ckan.model_fields_set and ckan.max_upload >= volume:
        message = f"ckan.max_upload is {format_size(ckan.max_upload)}, but {name}'s volume is {format_size(volume)}."
        yield ("ckan", "max_upload"), message, "Give the host a larger volume, or lower ckan.max_upload."
    for other in topology.hosts.values():
        if other is not host and other.fqdn == ckan.hostname:
            yield ("ckan", "hostname"), f"ckan.hostname is the name of host {other.name}.", "Choose another."


def file_findings(topology: Topology, folder: Path) -> Iterator[Finding]:
    ckan = topology.platform.ckan
    files_by_type: dict[tuple[str, str], str] = {}
    for index, name in enumerate(ckan.schemas):
        path = ("ckan", "schemas", index)
        try:
            schema = read_schema(folder, name)
        except Refused as refusal:
            yield path, f"ckan.schemas {refusal.predicate}.", refusal.advice
            continue
        if first := files_by_type.get((schema.kind, schema.type)):
            yield path, f"{first} and {name} both define the {schema.kind} type {schema.type}.", "Keep one."
        files_by_type[schema.kind, schema.type] = name
    for index, text in enumerate(ckan.extensions):
        try:
            read_extension(folder, text)
        except Refused as refusal:
            yield ("ckan", "extensions", index), f"ckan.extensions {refusal.predicate}.", refusal.advice
