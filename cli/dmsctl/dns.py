"""The DNS records that an environment needs. Others often run DNS, so they are reported and never required."""

import socket
from typing import Any

from dmsctl.inventory import Inventory
from dmsctl.model.topology import Host
from dmsctl.services import TABLE


def resolves(name: str, address: str) -> bool:
    if name.endswith((".test", ".example", ".invalid")):  # RFC 6761 keeps them out of DNS
        return False
    try:
        return address in socket.gethostbyname_ex(name)[2]
    except OSError:
        return False


def records(inventory: Inventory) -> list[dict[str, Any]]:
    return [
        {"name": name, "type": "A", "address": address, "present": resolves(name, address)}
        for host in inventory.topology.hosts.values()
        if (address := inventory.access.hosts[host.name].public_address)
        for name in _public_names(inventory, host)
    ]


def addresses(inventory: Inventory) -> dict[str, str]:
    """Return where each public name leads. Without floating IPs, that is the host's own address."""
    endpoints = inventory.access.hosts
    return {
        name: address
        for host in inventory.topology.hosts.values()
        if (address := endpoints[host.name].public_address or (host.serves_web and endpoints[host.name].address))
        for name in _public_names(inventory, host)
    }


def _public_names(inventory: Inventory, host: Host) -> list[str]:
    names = [site.hostname for site in inventory.topology.sites_on(host)]
    needs_own = not names or any(TABLE[part].ports for part in host.parts)
    return list(dict.fromkeys([*names, *([host.fqdn] if needs_own else [])]))
