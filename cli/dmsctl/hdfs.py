"""HDFS's daemons, as the roles see them."""

from typing import Any
from urllib.parse import quote

from dmsctl.model.topology import Topology


def for_roles(topology: Topology) -> dict[str, Any]:
    def names(service: str) -> list[str]:
        return [host.fqdn for host in topology.running(service)]

    return {
        "address": topology.hdfs_address,
        "urls": topology.namenode_urls,
        "namenodes": names("namenode"),
        "journalnodes": names("journalnode"),
        "secondary": next(iter(names("secondary-namenode")), None),
        "has_racks": any(map(topology.zone, topology.hosts.values())),
        "replication": topology.replication,
        "settings": topology.platform.hdfs.settings,
    }


def for_namenodes(topology: Topology) -> dict[str, Any]:
    zones = {host.name: zone for host in topology.hosts.values() if (zone := topology.zone(host))}
    return {
        "datanodes": [host.fqdn for host in topology.running("datanode")],
        # To Hadoop, a slash starts another level, a colon is not allowed, and a space ends the rack's name.
        "racks": {name: f"/{quote(zone, safe='')}" for name, zone in zones.items()},
    }
