"""The hosts, and the three providers that they can come from."""

from ipaddress import IPv4Network
from typing import Annotated

from dmsctl.model.sections.section import Section
from dmsctl.model.values import (
    GB,
    Address,
    Flag,
    Line,
    Lines,
    Listed,
    Networks,
    Port,
    UserName,
    matching,
    number_between,
    one_of,
    parsed_by,
    size_between,
)
from dmsctl.services import SERVICES

LAB_SYSTEMS = {"Debian 12": "bookworm", "Debian 13": "trixie"}

_SshAddress = Annotated[str, matching(r"[A-Za-z0-9][A-Za-z0-9.:_-]*", "a host name or address", "Leave out user@.")]
_Device = Annotated[
    str,
    matching(
        r"/dev/(disk/by-(id|uuid|partuuid)|mapper)/[A-Za-z0-9._:+@=-]+",
        "a disk's lasting name",
        "Names like /dev/sdb change at a reboot; take one from /dev/disk/by-id.",
    ),
]


class ServerOptions(Section):
    """Set for all servers under `openstack`, or for one host."""

    flavor: Line | None = None
    """The servers' OpenStack flavor. Default: required under `openstack`, unless each host has one"""
    availability_zones: Lines = []
    """Hosts with a `count` take them in turn. Each is a rack of HDFS, with any provider. Default: the cloud's choice"""
    volume_type: Line | None = None
    """The OpenStack type of the volumes. Default: the cloud's default"""
    boot_volume: Annotated[int, size_between(GB, 1 << 44)] | None = None
    """Boots new OpenStack servers from a volume of this size."""


class HostEntry(ServerOptions):
    services: Annotated[list[Annotated[str, one_of(SERVICES, "service")]], Listed] = []
    """What the host runs."""
    count: Annotated[int, number_between(1, 2000)] | None = None
    """Makes NAME-1 to NAME-N. Not for static hosts. Default: one host"""
    volume: Annotated[int, size_between(GB, 1 << 50)] | None = None
    """The size of its data volume. With no volume or device, data is on the root disk."""
    memory: Annotated[int, size_between(GB, 1 << 44)] | None = None
    """What heaps and buffers are sized by. Default: 2 GB in a lab, else what the host has"""
    public: Flag = False
    """Opens the host's web pages to everybody, and gives a cloud server a floating IP."""
    floating_ip: Address | None = None
    """OpenStack only: an address that the project already has. Default: a new one"""
    address: Address | None = None
    """Where the other hosts reach it. Default: required for static"""
    ssh_address: _SshAddress | None = None
    """Static only: where the controller reaches it. Default: the address"""
    device: _Device | None = None
    """Static only: the data disk, under `/dev/disk/by-id`, `by-uuid`, `by-partuuid` or `/dev/mapper`."""


class Lab(Section):
    image: Annotated[str, one_of(LAB_SYSTEMS, "image")] = "Debian 12"
    """The system of the lab's hosts. It cannot change later."""


class Static(Section):
    user: UserName = "root"
    """The SSH login. Any other than root needs sudo with no password."""
    port: Port = 22
    """The SSH port."""
    identity_file: Line | None = None
    """A private key, as a path from the folder. Default: your SSH agent and keys"""
    ssh_from: Networks = []
    """Networks that reach SSH, the KDC and Hadoop's ports. With none, SSH stays open to all."""


class OpenStack(ServerOptions):
    cloud: Line | None = None
    """An entry of clouds.yaml. Default: the `OS_*` variables"""
    image: Line | None = None
    """The image of servers that are made from now on. Default: required"""
    user: UserName | None = None
    """The image's login. Default: `ubuntu` if the image's name says so, else `debian`"""
    ssh_from: Networks = []
    """Networks that admins connect from. Default: required"""
    external_network: Line | None = None
    """Where floating IPs come from. Default: required for a router or a public host"""
    network: Line | None = None
    """An existing network. Default: a new one"""
    subnet: Line | None = None
    """Which subnet, if that network has several."""
    router: Line | None = None
    """An existing router for the new network. Default: a new one"""
    cidr: Annotated[str, parsed_by(IPv4Network, "an IPv4 network", "Write it like 10.77.0.0/22.")] = "10.77.0.0/22"
    """The new subnet. It cannot change later."""
    dns_servers: Annotated[list[Address], Listed] = []
    """Resolvers for the new subnet. Default: the cloud's"""
