"""What Neutron wants the network to be. IPv4 only."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Port:
    id: str
    network: str
    mac: str
    owner: str
    device: str
    address: str
    cidr: str
    gateway: str | None
    filtered: bool
    groups: list[str]

    @property
    def link(self):
        """The name of the cable's end that is away from the device: a kind, and as much of the ID as fits."""
        return f"{'router' if self.owner.startswith('network:') else 'server'}{self.id[:8]}"

    @property
    def address_with_prefix(self):
        return f"{self.address}/{self.cidr.partition('/')[2]}"


@dataclass(frozen=True)
class Rule:
    group: str
    direction: str
    protocol: str | None
    first: int | None  # a port, or an ICMP type
    last: int | None  # a port, or an ICMP code
    remote_prefix: str | None
    remote_group: str | None


@dataclass(frozen=True)
class FloatingIp:
    address: str
    fixed_address: str
    router: str


@dataclass(frozen=True)
class Topology:
    ports: list[Port] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    floating_ips: list[FloatingIp] = field(default_factory=list)

    @classmethod
    def from_json(cls, ports, rules, floating_ips):
        return cls(
            [Port(**row) for row in ports], [Rule(**row) for row in rules], [FloatingIp(**row) for row in floating_ips]
        )

    @property
    def server_ports(self):
        return self._owned_by("compute:")

    @property
    def router_interfaces(self):
        return self._owned_by("network:router_interface")

    @property
    def router_gateways(self):
        return self._owned_by("network:router_gateway")

    def _owned_by(self, kind):
        return [port for port in self.ports if port.owner.startswith(kind)]
