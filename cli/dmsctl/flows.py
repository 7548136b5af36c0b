"""Every connection that a firewall between the platform and the world, or between its hosts, has to allow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from ansible_collections.dms.platform.extensions.transfers import addresses
from dmsctl.exposure import EVERYBODY, allow_from, openings, ports_of
from dmsctl.model.identity_rules import OAUTH2
from dmsctl.model.monitoring_rules import alert_mail
from dmsctl.model.repository import kind_of, server_of
from dmsctl.model.topology import Topology
from dmsctl.playbook import CONTROLLER
from dmsctl.services import TABLE
from dmsctl.site_network import is_proxied, mirrors

ALL_HOSTS = "all hosts"

_LETS_ENCRYPT = "https://acme-v02.api.letsencrypt.org"


@dataclass(frozen=True)
class Flow:
    direction: str
    source: str
    destination: str
    port: int
    protocol: str
    purpose: str
    through_proxy: bool = False

    @property
    def is_named(self) -> bool:
        """Say whether the destination is a server's name, and not a description."""
        return " " not in self.destination


def flows(topology: Topology) -> list[Flow]:
    outbound = list(outbound_flows(topology))
    proxy = urlsplit(topology.platform.site.proxy or "")
    users = {CONTROLLER if flow.source == CONTROLLER else ALL_HOSTS for flow in outbound if flow.through_proxy}
    to_proxy = [_out(user, proxy.hostname or "", proxy.port or 0, "site.proxy") for user in sorted(users)]
    return list(dict.fromkeys([*_inbound(topology), *_internal(topology), *to_proxy, *outbound]))


def _entries(topology: Topology) -> dict[str, tuple[list[str], bool]]:
    """Return the parts and whether it is public, for each host or numbered range of hosts."""
    found: dict[str, tuple[list[str], bool]] = {}
    for host in topology.hosts.values():
        name = f"{host.key}-*" if (host.entry.count or 1) > 1 else host.name
        found.setdefault(name, (host.parts, host.entry.public))
    return found


def _ssh_port(topology: Topology) -> int:
    return topology.platform.static.port if topology.platform.provider == "static" else 22


def _inbound(topology: Topology) -> Iterator[Flow]:
    platform = topology.platform
    admins = {"lab": [CONTROLLER], "static": platform.static.ssh_from, "openstack": platform.openstack.ssh_from}[
        platform.provider
    ]
    for source in admins or EVERYBODY:
        yield Flow("inbound", source, ALL_HOSTS, _ssh_port(topology), "tcp", "SSH")
    for name, (parts, public) in _entries(topology).items():
        for part in parts:
            for opening in openings([part], public, admins, allow_from(platform)):
                yield Flow("inbound", opening["source"], name, opening["port"], opening["protocol"], part)


def _internal(topology: Topology) -> Iterator[Flow]:
    yield Flow("internal", ALL_HOSTS, ALL_HOSTS, _ssh_port(topology), "tcp", "SSH")
    for name, (parts, _) in _entries(topology).items():
        for part in parts:
            for number, protocol in (port.split("/") for port in ports_of([part])):
                yield Flow("internal", ALL_HOSTS, name, int(number), protocol, part)


def _out(source: str, destination: str, port: int, purpose: str, protocol: str = "tcp") -> Flow:
    return Flow("outbound", source, destination, port, protocol, purpose)


def _web(topology: Topology, source: str, url: str, purpose: str) -> Flow:
    """`url` may describe the server in words."""
    address, usual = urlsplit(url), 443 if url.startswith("https:") else 80
    server = address.netloc if " " in address.netloc else address.hostname or ""
    is_exempt = source == CONTROLLER and not topology.platform.site.proxy_for_controller
    flow = _out(source, server, address.port or usual, purpose)
    return replace(flow, through_proxy=is_proxied(topology, server) and not is_exempt)


def outbound_flows(topology: Topology) -> Iterator[Flow]:
    yield from _of_the_controller(topology)
    yield from _of_every_host(topology)
    for source in [CONTROLLER, *(host.name for host in topology.running("backup-timer"))]:
        yield from _to_the_repository(topology, source)
    for part, url, purpose in _services_urls(topology):
        yield from (_web(topology, host.name, url, purpose) for host in topology.running(part))
    for part, server, port, purpose in _services_servers(topology):
        yield from (_out(host.name, server, port, purpose) for host in topology.running(part))


def _of_the_controller(topology: Topology) -> Iterator[Flow]:
    platform = topology.platform
    yield _web(topology, CONTROLLER, "https://Maven Central, conda-forge and PyPI", "software, unless from a bundle")
    for section, settings in platform:
        for key in ("archive", "plugin_archive"):
            if (archive := getattr(settings, key, None)) and archive.url.startswith(("http://", "https://")):
                yield _web(topology, CONTROLLER, archive.url, f"{section}.{key}")
    if {"ranger", "nifi", "hue"} & topology.services:
        yield _web(topology, CONTROLLER, "https://Apache's downloads and Hue's registry", "software")
    if platform.provider == "openstack":
        yield _web(topology, CONTROLLER, "https://the cloud's APIs, on the ports in its catalogue", "openstack")
    if jump := platform.site.jump_host:
        yield _out(CONTROLLER, jump.host, jump.port, "site.jump_host")


def _of_every_host(topology: Topology) -> Iterator[Flow]:
    site = topology.platform.site
    for url in mirrors(site).get("debian", ["http://the image's apt sources"]):
        yield _web(topology, ALL_HOSTS, url, "packages")
    for resolver in site.resolvers or topology.platform.openstack.dns_servers or ["the network's resolvers"]:
        yield from (_out(ALL_HOSTS, resolver, 53, "DNS", protocol) for protocol in ("udp", "tcp"))
    for server in site.ntp or ["the system's NTP pool"]:
        yield _out(ALL_HOSTS, server, 123, "time", "udp")


def _to_the_repository(topology: Topology, source: str) -> Iterator[Flow]:
    if not (backup := topology.platform.backup) or (kind := kind_of(backup.repository)) == "folder":
        return
    place = backup.repository.partition(":")[2]
    if kind == "sftp":
        port = re.match(r"//[^/]*:([0-9]+)/", place)
        yield _out(source, server_of(backup.repository) or "", int(port[1]) if port else 22, "backup")
    elif kind == "swift":
        yield _web(topology, source, backup.auth_url or "https://the cloud's Keystone", "backup")
        yield _web(topology, source, "https://the cloud's Swift", "backup")
    else:
        yield _web(topology, source, place if "://" in place else f"https://{place}", "backup")


def _services_urls(topology: Topology) -> Iterator[tuple[str, str, str]]:
    platform = topology.platform
    for site in topology.sites.values():
        if acme := site.settings.acme:
            yield site.service, acme.directory or _LETS_ENCRYPT, f"{site.section}.acme"
    if platform.institution:
        yield "keycloak", platform.institution.url, "institution"
    for key, value in platform.ckan.settings.items():
        if key.startswith(OAUTH2) and str(value).startswith("https://"):
            yield "ckan", str(value), "CKAN's sign-in"
    for name, hook in platform.webhooks.items():
        yield from ((part, hook.url, f"webhooks.{name}") for part, row in TABLE.items() if row.role == "catalogue")
    for key, alert in platform.monitoring.called.items():
        yield "monitoring", alert.url, f"monitoring.{key}"
    for name, source in platform.sources.items():
        if source.url.lower().startswith("s3:"):
            yield (
                "nifi",
                source.endpoint or f"https://s3.{source.region or 'us-east-1'}.amazonaws.com",
                f"sources.{name}",
            )
        elif (address := addresses.parse(source.url)).kind.startswith("http"):
            yield "nifi", address.origin, f"sources.{name}"
    for scheme in ("https", "http"):
        yield "nifi", f"{scheme}://any public server", "transfers that people ask for"
        yield "ckan", f"{scheme}://any server", "linked tables, for the DataStore"


def _services_servers(topology: Topology) -> Iterator[tuple[str, str, int, str]]:
    platform = topology.platform
    if smtp := platform.site.smtp:
        yield "keycloak", smtp.server, smtp.port, "site.smtp"
    if mail := alert_mail(topology):
        yield "monitoring", mail.server or "", mail.port, "alerts"
    for name, cluster in platform.hpc.items():
        first = cluster.jump or cluster
        yield "nifi", first.host, first.port, f"hpc.{name}"
    for name, source in platform.sources.items():
        if (address := addresses.parse(source.url)).kind in ("ftp", "sftp"):
            passive = ", and its passive ports" if address.kind == "ftp" else ""
            yield "nifi", address.name, address.port, f"sources.{name}{passive}"
    for port in (21, 22):
        yield "nifi", "any public server", port, "FTP and SFTP transfers that people ask for"
