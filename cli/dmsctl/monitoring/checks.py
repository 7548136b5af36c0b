"""What `status` and monitoring look at on a host, besides its units."""

import re
from typing import Any
from urllib.parse import urlsplit

from dmsctl.model.topology import Host, Topology
from dmsctl.services import DATA_ROOT, TABLE

_TLS_PORTS = {"https": 443, "ldaps": 636}
_HADOOP_UNITS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_USUAL_PERIOD = 3600


def checks_of(topology: Topology, host: Host, has_volume: bool) -> dict[str, Any]:
    found: dict[str, Any] = {
        "fqdn": host.fqdn,
        "volume": DATA_ROOT if has_volume else None,
        "ranger": f"https://{topology.sites['ranger'].inner_name}" if "ranger-plugin" in host.parts else None,
        "backs_up": "backup" in host.parts,
        "certificates": _tls_endpoints(topology, host),
    }
    if "namenode" in host.parts:
        found["namenodes"] = topology.namenode_urls
        found["datanodes"] = [datanode.fqdn for datanode in topology.running("datanode")]
        found["checkpoint_period"] = _checkpoint_period(topology)
    return found


def _tls_endpoints(topology: Topology, host: Host) -> list[dict[str, Any]]:
    probes = (probe for part in host.parts for probe in TABLE[part].units.values())
    urls = (urlsplit(probe.get("url", "")) for probe in probes)
    by_acme = {(host.fqdn, url.port or _TLS_PORTS[url.scheme]): False for url in urls if url.scheme in _TLS_PORTS}
    by_acme |= {(site.hostname, 443): bool(site.settings.acme) for site in topology.sites_on(host)}
    return [{"name": name, "port": port, "acme": acme} for (name, port), acme in by_acme.items()]


def _checkpoint_period(topology: Topology) -> float | None:
    """Return nothing if no daemon makes checkpoints."""
    if len(topology.running("namenode")) + len(topology.running("secondary-namenode")) < 2:
        return None
    typed = topology.platform.hdfs.settings.get("dfs.namenode.checkpoint.period", "")
    match = re.fullmatch(r"([0-9]+)(ms|[smhd]?)", typed.strip().lower())
    return int(match[1]) * _HADOOP_UNITS[match[2]] if match else _USUAL_PERIOD
