"""What to ask of the site's servers, from a host or from the controller."""

import subprocess
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from cryptography import x509

from dmsctl.access import jump_command
from dmsctl.environment import Environment
from dmsctl.errors import Failure
from dmsctl.flows import outbound_flows
from dmsctl.model.certificates import read_certificates
from dmsctl.model.sections.hosts import LAB_SYSTEMS
from dmsctl.model.topology import Host, Topology
from dmsctl.site_network import SMTP_PASSWORD, hosts_proxy, is_proxied, mirrors

Check = dict[str, Any]
"""The `setting` that it is about, a `kind` from module_utils/site_probes.py, and that one's arguments."""

_SSH_FAILED = 255


def for_host(topology: Topology, host: Host, found: Mapping[str, Any], values: Mapping[str, str]) -> list[Check]:
    proxy = hosts_proxy(topology)
    own = (flow for flow in outbound_flows(topology) if flow.source == host.name)
    targets = {
        f"{flow.destination}:{flow.port}" for flow in own if flow.through_proxy and flow.is_named and flow.port != 80
    }
    return [
        *_of_the_way_out(topology, proxy, found["system"].split()[0], found["codename"]),
        *({"setting": "site.proxy", "kind": "tunnel", "proxy": proxy, "target": target} for target in sorted(targets)),
        *_of_the_servers(topology, values, sends_mail=bool({"keycloak", "monitoring"} & {*host.parts})),
    ]


def for_controller(environment: Environment, values: Mapping[str, str]) -> list[Check]:
    """Before there is a host, the controller stands in for them."""
    topology, platform, is_first = environment.topology, environment.platform, environment.id is None
    proxy = platform.site.proxy
    if platform.provider == "lab":  # its hosts get out through this machine, and reach none of the site's servers
        return list(_of_the_way_out(topology, proxy, "debian", LAB_SYSTEMS[platform.lab.image]))
    way_out = _of_the_way_out(topology, proxy, None, "") if platform.site.proxy_for_controller else ()
    stands_in = is_first and platform.provider == "openstack" and not platform.site.jump_host
    return [*way_out, *(_of_the_servers(topology, values, sends_mail=True) if stands_in else ())]


def _of_the_way_out(topology: Topology, proxy: str | None, system: str | None, codename: str) -> Iterator[Check]:
    if proxy:
        yield {"setting": "site.proxy", "kind": "proxy", "proxy": proxy}
    archives = mirrors(topology.platform.site).get(system or "", [])
    for setting, url, suite in zip(("apt_mirror", "apt_security_mirror"), archives, ("", "-security"), strict=False):
        through = proxy if is_proxied(topology, urlsplit(url).hostname or "") else None
        release = f"{url}/dists/{codename}{suite}/InRelease"
        yield {"setting": f"site.{setting}", "kind": "mirror", "url": release, "proxy": through}


def _of_the_servers(topology: Topology, values: Mapping[str, str], sends_mail: bool) -> Iterator[Check]:
    site = topology.platform.site
    for address in site.resolvers:
        yield {"setting": "site.resolvers", "kind": "resolver", "address": address, "name": topology.platform.domain}
    for server in site.ntp:
        yield {"setting": "site.ntp", "kind": "ntp", "server": server}
    if site.smtp and sends_mail:
        login = {"password": values.get(SMTP_PASSWORD)}
        yield {"setting": "site.smtp", "kind": "smtp", **site.smtp.model_dump(), **login}


def expired_authorities(environment: Environment) -> Iterator[str]:
    for name in environment.platform.site.ca:
        chain = x509.load_pem_x509_certificates(read_certificates(environment.folder, name).encode())
        if (end := max(certificate.not_valid_after_utc for certificate in chain)) < datetime.now(UTC):
            yield f"site.ca: {name} expired on {end:%F}."


def require_jump_host(environment: Environment) -> None:
    """No host can be reached without it. An account that may only forward ends the command in another way."""
    if command := jump_command(environment):
        done = subprocess.run(
            [*command, "true"], stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        if done.returncode == _SSH_FAILED and "request failed on channel" not in done.stderr:
            raise Failure(f"site.jump_host cannot be used: {done.stderr.strip()}")
