"""Mistakes that no single value shows."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dmsctl.model import failover_rules
from dmsctl.model.certificates import read_certificates
from dmsctl.model.ckan_files import read_extension, read_schema
from dmsctl.model.problems import Finding, KeyPath, Refused, dotted
from dmsctl.model.topology import Site, Topology, names_of
from dmsctl.model.values import format_size
from dmsctl.services import SERVICES

_SERVICE_FOR_SECTION = {
    "users": "keycloak",
    "institution": "keycloak",
    "collections": "namenode",
    "webhooks": "atlas",
    **dict.fromkeys(("hpc", "sources", "transfers", "streams"), "nifi"),
}
_HOW_TO_ADD = {"namenode": "Add HDFS to the hosts.", "nifi": "Add nifi and vault to a host's services."}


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
        for service in (service for service, times in Counter(entry.services).items() if times > 1):
            yield ("hosts", key, "services"), f"hosts.{key} lists {service} twice.", "Keep one."


def placement_findings(topology: Topology) -> Iterator[Finding]:
    for name, service in SERVICES.items():
        if not (hosts := topology.running(name)):
            continue
        if service.single and not service.redundant and len(hosts) > 1:
            message = f"{name} is on {len(hosts)} hosts: {', '.join(host.name for host in hosts[:5])}."
            yield ("hosts", hosts[1].key, "services"), message, "Keep it on one."
        for missing in (need for need in service.needs if need not in topology.services):
            message = f"{name} needs {missing}, which no host runs."
            yield ("hosts", hosts[0].key, "services"), message, f"Add {missing} to a host's services."
    for section, needed in _SERVICE_FOR_SECTION.items():
        if getattr(topology.platform, section) and needed not in topology.services:
            advice = _HOW_TO_ADD.get(needed, f"Add {needed} to a host's services.")
            yield (section,), f"{section} needs {needed}, which no host runs.", advice
    yield from failover_rules.findings(topology)
    yield from replication_findings(topology, ("hdfs", "replication"), topology.replication)
    for host in topology.running("ckan")[:1]:
        yield from _portal_findings(topology, host.name)
    yield from _hostname_findings(topology)


def replication_findings(topology: Topology, path: KeyPath, copies: int) -> Iterator[Finding]:
    if 0 < (count := len(topology.running("datanode"))) < copies:
        there = "is 1 DataNode" if count == 1 else f"are {count} DataNodes"
        message = f"{dotted(path)} is {copies}, but there {there}."
        yield path, message, f"Add a DataNode, or set {dotted(path)} to {count}."


def _portal_findings(topology: Topology, name: str) -> Iterator[Finding]:
    host, ckan = topology.hosts[name], topology.platform.ckan
    volume = host.entry.volume
    if volume and "max_upload" in ckan.model_fields_set and ckan.max_upload >= volume:
        message = f"ckan.max_upload is {format_size(ckan.max_upload)}, but {name}'s volume is {format_size(volume)}."
        yield ("ckan", "max_upload"), message, "Give the host a larger volume, or lower ckan.max_upload."


def _hostname_findings(topology: Topology) -> Iterator[Finding]:
    sites = topology.sites.values()
    for site in sites:
        owners = [
            *(
                f"host {host.name}"
                for host in topology.hosts.values()
                if host.fqdn == site.hostname and host is not site.host
            ),
            *(
                other.service
                for other in sites
                if other is not site and site.hostname in (other.hostname, other.inner_name)
            ),
        ]
        if site.service != "ckan" and site.hostname == site.inner_name:
            owners.append(f"{site.service} inside the platform")
        if owners:
            path = (site.section, "hostname") if site.settings.hostname else ("hosts", site.host.key, "services")
            message = f"{site.service} would be {site.hostname}, which is the name of {owners[0]}."
            yield path, message, f"Choose another {site.section}.hostname."


def file_findings(topology: Topology, folder: Path) -> Iterator[Finding]:
    ckan = topology.platform.ckan
    path: KeyPath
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
    for site in topology.sites.values():
        for path, problem in _certificate_problems(site, folder):
            yield path, f"{dotted(path)} {problem.predicate}.", problem.advice
    for index, text in enumerate(ckan.extensions):
        try:
            read_extension(folder, text)
        except Refused as refusal:
            yield ("ckan", "extensions", index), f"ckan.extensions {refusal.predicate}.", refusal.advice


def _certificate_problems(site: Site, folder: Path) -> Iterator[tuple[KeyPath, Refused]]:
    section, own, acme = site.section, site.settings.certificate, site.settings.acme
    if own and acme:
        yield (section, "acme"), Refused(f"is set together with {section}.certificate", "Keep one of them.")
    for path, name in {(section, "certificate"): own, (section, "acme", "ca"): acme and acme.ca}.items():
        try:
            if name:
                read_certificates(folder, name, site.hostname if path[1] == "certificate" else None)
        except Refused as refusal:
            yield path, refusal
