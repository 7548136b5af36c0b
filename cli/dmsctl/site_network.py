"""The site's proxy, authorities and servers, as the hosts and the controller need them."""

import os
import ssl
import tempfile
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dmsctl.environment import Environment
from dmsctl.lab.state import CONTROLLER_ADDRESS, SITE_PROXY_PORT
from dmsctl.model.certificates import read_certificates
from dmsctl.model.sections.site_network import SiteNetwork
from dmsctl.model.topology import Topology

SMTP_PASSWORD = "site/smtp-password"
AUTHORITIES = "/usr/local/share/ca-certificates/dms-site.crt"
"""Where a host has the site's own."""
CA_VARIABLES = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO")
HAS_AUTHORITIES = "DMSCTL_SITE_CA"
"""The variable that says that SSL_CERT_FILE has more than the system's."""

# Asked through a proxy, a cloud's metadata would be that of the proxy's own server.
_NEVER_PROXIED = ("localhost", "127.0.0.1", "169.254.169.254")


def direct_names(topology: Topology) -> list[str]:
    """Each stands for all under it too. No host is named, so that a new one restarts nothing."""
    own = [topology.platform.domain, *(site.hostname for site in topology.sites.values() if site.settings.hostname)]
    return list(dict.fromkeys([*_NEVER_PROXIED, *own, *topology.platform.site.no_proxy]))


def is_proxied(topology: Topology, server: str) -> bool:
    is_direct = any(f".{server.lower()}".endswith(f".{name}") for name in direct_names(topology))
    return bool(topology.platform.site.proxy) and not is_direct


def hosts_proxy(topology: Topology) -> str | None:
    """A lab has no route to the site's, so it passes one port on."""
    proxy = topology.platform.site.proxy
    return f"http://{CONTROLLER_ADDRESS}:{SITE_PROXY_PORT}" if proxy and topology.platform.provider == "lab" else proxy


def proxy_to(topology: Topology, url: str) -> str | None:
    return hosts_proxy(topology) if is_proxied(topology, urlsplit(url).hostname or "") else None


def proxy_variables(topology: Topology, proxy: str | None) -> dict[str, str]:
    if not proxy:
        return {}
    variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ",".join(direct_names(topology))}
    return variables | {name.upper(): value for name, value in variables.items()}


def java_options(topology: Topology, proxy: str | None) -> list[str]:
    if not proxy:
        return []
    url, direct = urlsplit(proxy), "|".join(f"{name}|*.{name}" for name in direct_names(topology))
    ends = [f"proxyHost={url.hostname}", f"proxyPort={url.port}"]
    return [*(f"-D{scheme}.{end}" for scheme in ("http", "https") for end in ends), f"-Dhttp.nonProxyHosts={direct}"]


def authorities(environment: Environment) -> str:
    return "".join(read_certificates(environment.folder, name) for name in environment.platform.site.ca)


def mirrors(site: SiteNetwork) -> dict[str, list[str]]:
    """Return each system's archive, and the one with its security updates."""
    if not (mirror := site.apt_mirror):
        return {}
    usual = {"debian": f"{mirror if urlsplit(mirror).path else f'{mirror}/debian'}-security", "ubuntu": mirror}
    return {system: [mirror, site.apt_security_mirror or security] for system, security in usual.items()}


def for_roles(environment: Environment) -> dict[str, Any]:
    topology, site = environment.topology, environment.platform.site
    proxy, urls = hosts_proxy(topology), [url for pair in mirrors(site).values() for url in pair]
    return {
        **site.model_dump(include={"resolvers", "ntp", "smtp"}),
        "is_set": site != SiteNetwork(),
        "proxy": proxy,
        "direct": direct_names(topology),
        "variables": proxy_variables(topology, proxy),
        "java_options": java_options(topology, proxy),
        "authorities": authorities(environment),
        "authority_files": [AUTHORITIES] if site.ca else [],
        "mirrors": mirrors(site),
        "direct_mirrors": sorted({urlsplit(url).hostname or "" for url in urls if not proxy_to(topology, url)}),
    }


def system_authorities() -> bytes:
    return Path(ssl.get_default_verify_paths().cafile or "/etc/ssl/certs/ca-certificates.crt").read_bytes()


@cache
def adopt(environment: Environment) -> None:
    """Make this process, and those that it starts, go out as the site wants."""
    topology, site = environment.topology, environment.platform.site
    if site.proxy and site.proxy_for_controller:
        resolver = [
            "-Daether.transport.apache.useSystemProperties=true",
            "-Daether.connector.http.useSystemProperties=true",
        ]
        maven = [os.environ.get("MAVEN_OPTS", ""), *java_options(topology, site.proxy), *resolver]
        os.environ.update(proxy_variables(topology, site.proxy), MAVEN_OPTS=" ".join(maven))
    if site.ca:
        with tempfile.TemporaryFile() as file:  # it has no name, so nothing is left however the run ends
            file.write(system_authorities() + f"\n{authorities(environment)}".encode())
            bundle = os.dup(file.fileno())
        os.environ.update(dict.fromkeys((*CA_VARIABLES, HAS_AUTHORITIES), f"/proc/{os.getpid()}/fd/{bundle}"))
