"""HDFS's daemons, as the roles see them."""

from typing import Any
from urllib.parse import quote

from dmsctl.model.topology import NAMESERVICE, Topology


def for_roles(topology: Topology) -> dict[str, Any]:
    def names(service: str) -> list[str]:
        return [host.fqdn for host in topology.running(service)]

    zones = {host.name: zone for host in topology.hosts.values() if (zone := topology.zone(host))}
    return {
        "address": topology.hdfs_address,
        "nameservice": NAMESERVICE,
        "urls": topology.namenode_urls,
        "namenodes": names("namenode"),
        "journalnodes": names("journalnode"),
        "secondary": next(iter(names("secondary-namenode")), None),
        "datanodes": names("datanode"),
        # To Hadoop, a slash starts another level, a colon is not allowed, and a space ends the rack's name.
        "racks": {name: f"/{quote(zone, safe='')}" for name, zone in zones.items()},
        "replication": topology.replication,
        "settings": topology.platform.hdfs.settings,
    }
