"""Mistakes that depend on the provider."""

from collections.abc import Iterator

from dmsctl.model.problems import Finding
from dmsctl.model.topology import Topology
from dmsctl.model.values import GB

_HOST_KEYS = {
    "static": ("address", "ssh_address", "device"),
    "openstack": ("flavor", "volume_type", "boot_volume", "floating_ip"),
}


def findings(topology: Topology) -> Iterator[Finding]:
    platform = topology.platform
    for key, entry in platform.hosts.items():
        for provider, fields in _HOST_KEYS.items():
            for field in (field for field in fields if provider != platform.provider and getattr(entry, field)):
                message = f"hosts.{key}.{field} is only for the {provider} provider."
                yield ("hosts", key, field), message, f"Take it out, or set provider: {provider}."
    if platform.operators and platform.provider != "openstack":
        yield ("operators",), "operators is only for the openstack provider.", "Take it out."
    if platform.provider == "static":
        yield from _static_findings(topology)
    if platform.provider == "openstack":
        yield from _openstack_findings(topology)


def _static_findings(topology: Topology) -> Iterator[Finding]:
    keys_by_address: dict[str, str] = {}
    for key, entry in topology.platform.hosts.items():
        path = ("hosts", key)
        if entry.count:
            advice = "List each host with its own address."
            yield (*path, "count"), f"hosts.{key} has a count, but static hosts exist already.", advice
        elif not entry.address:
            yield (*path, "address"), f"hosts.{key} has no address.", "Add the one at which the other hosts reach it."
        elif (first := keys_by_address.setdefault(entry.address, key)) != key:
            advice = "List a machine once, with all its services."
            yield (*path, "address"), f"hosts.{key} has the same address as hosts.{first}.", advice
        if entry.volume and not entry.device:
            advice = "Add device: /dev/disk/by-id/..., or take volume out to keep the data on the root disk."
            yield (*path, "device"), f"hosts.{key} has a volume, but no device.", advice


def _openstack_findings(topology: Topology) -> Iterator[Finding]:
    cloud, hosts = topology.platform.openstack, topology.platform.hosts
    needs_external = any(entry.public for entry in hosts.values()) or not (cloud.network or cloud.router)
    required = {
        "image": (True, "Name one of `openstack image list`."),
        "ssh_from": (True, "List the networks that admins connect from, like [192.0.2.0/24]."),
        "flavor": (not all(entry.flavor for entry in hosts.values()), "Name one of `openstack flavor list`."),
        "external_network": (needs_external, "Name one of `openstack network list --external`."),
        "network": (bool(cloud.subnet), "Name the network that openstack.subnet is on."),
    }
    for field, (needed, advice) in required.items():
        if needed and not getattr(cloud, field):
            yield ("openstack", field), f"openstack.{field} is missing.", advice
    if cloud.network and cloud.router:
        yield ("openstack", "router"), "openstack.router is set, but the network exists already.", "Take it out."

    sizes: dict[tuple[str, ...], int | None] = {("openstack", "boot_volume"): cloud.boot_volume}
    adopted: dict[str, str] = {}
    for key, entry in hosts.items():
        sizes |= {("hosts", key, "volume"): entry.volume, ("hosts", key, "boot_volume"): entry.boot_volume}
        if entry.floating_ip and (entry.count or not entry.public or adopted.setdefault(entry.floating_ip, key) != key):
            message = f"hosts.{key}.floating_ip can be on one public host only."
            yield ("hosts", key, "floating_ip"), message, "Set public: true, and give each host its own."
    for path, size in sizes.items():
        if size and size % GB:
            yield path, f"{'.'.join(path)} is not a whole number of GB.", "Cinder counts whole GB; round it up."


def reach_findings(topology: Topology) -> Iterator[Finding]:
    platform = topology.platform
    reachable = platform.openstack.network or any(entry.public for entry in platform.hosts.values())
    if platform.provider == "openstack" and not reachable:
        advice = "Set public: true on one, or name an openstack.network that this machine reaches."
        yield ("hosts", "public"), "No host is public, so none could be reached.", advice
