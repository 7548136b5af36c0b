"""Network, router, security groups, ports and floating IPs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.steps import SHARED, Step, Wave, choose
from dmsctl.cloud.stock import MAIN, Stock
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.exposure import allow_from, openings
from dmsctl.model.topology import Host
from dmsctl.services import SITES

_MEMBERS = "members"
"""As a rule's source: the environment's own hosts. Their firewalls narrow that down to the table's ports."""
_PORTS_AT_ONCE = 20  # few enough that a slow Neutron answers before a gateway gives up


class Rule(NamedTuple):
    source: str
    protocol: str | None = None
    port: int | None = None

    def __str__(self) -> str:
        return f"{f'{self.port}/{self.protocol}' if self.port else self.protocol or 'anything'} from {self.source}"


class Networking:
    def __init__(self, cloud: Cloud, stock: Stock, environment: Environment) -> None:
        self.api, self.stock, self.environment = cloud.network, stock, environment
        self.settings, self.hosts = environment.platform.openstack, environment.topology.hosts
        self.rules = self._wanted_rules()
        networks = stock.listed["network"]
        self.external: Any = self.settings.external_network and choose(
            "openstack.external_network", self.settings.external_network, (n for n in networks if n.is_router_external)
        )
        self.their_router = self.settings.router and choose(
            "openstack.router", self.settings.router, stock.listed["router"]
        )
        self.their_subnet = self.settings.network and self._their_subnet(self.settings.network)

    def address_waves(self) -> list[Wave]:
        """Reserve the floating IPs alone, so that their DNS records can be asked for early."""
        public = (host for host in self.hosts.values() if host.entry.public and not floating_ip(self.stock, host))
        return [Wave([self._create("floating IP", host.name, host.name, self._reserve) for host in public])]

    def waves(self) -> list[Wave]:
        own = [] if self.their_subnet else ["network", "subnet", *([] if self.their_router else ["router"])]
        makers = {"network": self._make_network, "subnet": self._make_subnet, "router": self._make_router}
        missing = {kind: self._create(kind, MAIN, SHARED, makers[kind]) for kind in own if not self.stock.ours[kind]}
        groups = [key for key in self.rules if key not in self.stock.ours["security group"]]
        first = [step for kind, step in missing.items() if kind != "subnet"]
        first += (self._create("security group", key, SHARED, self._make_group) for key in groups)
        second = [*(step for kind, step in missing.items() if kind == "subnet"), *self._rule_steps()]
        return [
            Wave(first),
            Wave([*second, *self._resolver_steps()]),
            Wave([*self._uplink_steps(), *self._new_port_steps(), *self._port_steps()]),
        ]

    def public_wave(self) -> Wave:
        return Wave([step for host in self.hosts.values() for step in self._association_steps(host)])

    def _their_subnet(self, name: str) -> Any:
        network = choose("openstack.network", name, self.stock.listed["network"])
        subnets = [s for s in self.stock.listed["subnet"] if s.network_id == network.id and s.ip_version == 4]
        if self.settings.subnet:
            return choose("openstack.subnet", self.settings.subnet, subnets)
        if len(subnets) != 1:
            raise BadInput(f"Network {name} has {len(subnets)} IPv4 subnets.\n  Name one in openstack.subnet.")
        return subnets[0]

    @property
    def _subnet(self) -> Any:
        return self.their_subnet or self.stock.ours["subnet"].get(MAIN)

    def _create(self, kind: str, key: str, host: str, make: Callable[..., Any]) -> Step:
        def perform() -> None:
            self.stock.ours[kind][key] = make(key, self._marked(key))

        needs = {kind: 1, "security group rule": 2} if kind == "security group" else {kind: 1}  # two for egress
        return Step(host, f"{kind} {key}" if kind == "security group" else kind, "create", perform, needs)

    def _marked(self, key: str) -> dict[str, str]:
        name = self.environment.name if key == MAIN else f"{self.environment.name}-{key}"
        return {"name": name, "description": self.stock.mark(key)}

    def _make_network(self, key: str, marked: dict[str, str]) -> Any:
        return self.api.create_network(**marked)

    def _make_subnet(self, key: str, marked: dict[str, str]) -> Any:
        place = {"network_id": self.stock.ours["network"][MAIN].id, "ip_version": 4, "cidr": self.settings.cidr}
        return self.api.create_subnet(**marked, **place, dns_nameservers=self.settings.dns_servers)

    def _make_router(self, key: str, marked: dict[str, str]) -> Any:
        return self.api.create_router(**marked, external_gateway_info={"network_id": self.external.id})

    def _make_group(self, key: str, marked: dict[str, str]) -> Any:
        return self.api.create_security_group(**marked)

    def _reserve(self, key: str, marked: dict[str, str], **place: str) -> Any:
        return self.api.create_ip(description=marked["description"], floating_network_id=self.external.id, **place)

    def _make_ports(self, hosts: list[Host]) -> None:
        place = {"network_id": self._subnet.network_id, "fixed_ips": [{"subnet_id": self._subnet.id}]}
        bodies = [{**self._marked(host.name), **place, "security_group_ids": self._group_ids(host)} for host in hosts]
        made = {port.description: port for port in self.api.create_ports(bodies)}
        self.stock.ours["port"] |= {host.name: made[self.stock.mark(host.name)] for host in hosts}

    def _resolver_steps(self) -> Iterator[Step]:
        if subnet := self.stock.ours["subnet"].get(MAIN):
            if subnet.cidr != self.settings.cidr:
                raise BadInput(f"The subnet is {subnet.cidr} and cannot change.\n  Set openstack.cidr back.")
            if subnet.dns_nameservers != (wanted := self.settings.dns_servers):
                yield Step(SHARED, "subnet", "update", partial(self.api.update_subnet, subnet, dns_nameservers=wanted))

    def _uplink_steps(self) -> Iterator[Step]:
        def connect() -> None:
            self.api.add_interface_to_router(self.their_router or self.stock.ours["router"][MAIN], self._subnet.id)

        if not (self.their_subnet or (self._subnet and router_ports(self.stock, self._subnet))):
            yield Step(SHARED, "router interface", "create", connect, {"port": 1})

    def _wanted_rules(self) -> dict[str, set[Rule]]:
        admins, allowed = self.settings.ssh_from, allow_from(self.environment.platform)
        rules = {MAIN: {Rule(_MEMBERS), *(Rule(network, "tcp", 22) for network in admins)}}
        # Nothing from outside reaches a private host on a network of ours, and sites that are open alike share a
        # group: the usual quota is ten.
        for host in (host for host in self.hosts.values() if host.entry.public or self.settings.network):
            of_sites = []
            for part in host.parts:
                opened = openings([part], host.entry.public, admins, allowed)
                found = {Rule(opening["source"], opening["protocol"], opening["port"]) for opening in opened}
                if found and not (part in SITES and found in of_sites):
                    rules[self._group_key(host, part)] = found
                of_sites += [found] if part in SITES else []
        return rules

    def _group_key(self, host: Host, part: str) -> str:
        return f"{part}-public" if host.entry.public else part

    def _group_keys(self, host: Host) -> list[str]:
        return [MAIN, *(key for part in host.parts if (key := self._group_key(host, part)) in self.rules)]

    def _group_ids(self, host: Host) -> list[str]:
        groups = self.stock.ours["security group"]
        return sorted(groups[key].id if key in groups else key for key in self._group_keys(host))

    def _rule_steps(self) -> Iterator[Step]:
        groups = self.stock.ours["security group"]
        for key, wanted in self.rules.items():
            listed = groups[key].security_group_rules if key in groups else []
            found = {_as_rule(rule, groups.get(MAIN)): rule["id"] for rule in listed if rule["direction"] == "ingress"}
            if new := sorted(wanted - found.keys(), key=str):
                resource = f"security group {key}: {', '.join(map(str, new))}"
                yield Step(SHARED, resource, "open", partial(self._open, key, new), {"security group rule": len(new)})
            for rule in found.keys() - wanted:
                yield Step(
                    SHARED,
                    f"security group {key}: {rule}",
                    "close",
                    partial(self.api.delete_security_group_rule, found[rule]),
                )

    def _open(self, key: str, rules: list[Rule]) -> None:
        groups = self.stock.ours["security group"]
        bodies = [
            {
                "security_group_id": groups[key].id,
                "direction": "ingress",
                "ethertype": "IPv6" if ":" in source else "IPv4",
                "protocol": protocol,
                "port_range_min": port,
                "port_range_max": port,
                **({"remote_group_id": groups[MAIN].id} if source == _MEMBERS else {"remote_ip_prefix": source}),
            }
            for source, protocol, port in rules
        ]
        list(self.api.create_security_group_rules(bodies))

    def _new_port_steps(self) -> Iterator[Step]:
        new = [host for host in self.hosts.values() if host.name not in self.stock.ours["port"]]
        for start in range(0, len(new), _PORTS_AT_ONCE):
            make = partial(self._make_ports, batch := new[start : start + _PORTS_AT_ONCE])
            yield from (Step(host.name, "port", "create", make, {"port": 1}) for host in batch)

    def _port_steps(self) -> Iterator[Step]:
        def regroup(host: Host, port: Any) -> None:
            self.api.update_port(port, security_group_ids=self._group_ids(host))

        for host in self.hosts.values():
            if not (port := self.stock.ours["port"].get(host.name)):
                continue
            if not self._subnet or port.network_id != self._subnet.network_id:
                raise BadInput(f"{host.name} is on another network, and cannot move.\n  Set openstack.network back.")
            if sorted(port.security_group_ids) != self._group_ids(host):
                yield Step(host.name, "security groups", "update", partial(regroup, host, port))

    def _association_steps(self, host: Host) -> Iterator[Step]:
        ports, wanted = self.stock.ours["port"], host.entry.public and floating_ip(self.stock, host)
        port = ports.get(host.name)
        stale = [a for a in self.stock.listed["floating IP"] if port and a.port_id == port.id and a is not wanted]

        def associate() -> None:
            for address in stale:  # it stays reserved, since DNS may still name it
                self.api.update_ip(address, port_id=None)
            if wanted:
                self.api.update_ip(wanted, port_id=ports[host.name].id)
            elif host.entry.public:
                made = self._reserve(host.name, self._marked(host.name), port_id=ports[host.name].id)
                self.stock.ours["floating IP"][host.name] = made

        if host.entry.public and not wanted:
            yield Step(host.name, "floating IP", "create", associate, {"floating IP": 1})
        elif wanted and not wanted.port_id:
            yield Step(host.name, "floating IP", "attach", associate)
        elif stale:
            yield Step(host.name, "floating IP", "detach", associate)


def floating_ip(stock: Stock, host: Host) -> Any:
    if not (adopted := host.entry.floating_ip):
        return stock.ours["floating IP"].get(host.name)
    for address in stock.listed["floating IP"]:
        if address.floating_ip_address == adopted:
            port = stock.ours["port"].get(host.name)
            if address.port_id not in (None, port and port.id):
                raise BadInput(f"hosts.{host.key}.floating_ip {adopted} is in use by port {address.port_id}.")
            return address
    free = [address.floating_ip_address for address in stock.listed["floating IP"] if not address.port_id]
    raise BadInput(
        f"hosts.{host.key}.floating_ip {adopted} is not this project's.\n  Free: {', '.join(free) or 'none'}."
    )


def router_ports(stock: Stock, subnet: Any) -> list[Any]:
    on_subnet = (port for port in stock.listed["port"] if any(ip["subnet_id"] == subnet.id for ip in port.fixed_ips))
    return [port for port in on_subnet if "router" in port.device_owner and "interface" in port.device_owner]


def _as_rule(rule: dict[str, Any], members: Any) -> Rule:
    if rule["remote_group_id"]:
        source = _MEMBERS if members and rule["remote_group_id"] == members.id else f"group {rule['remote_group_id']}"
    else:
        source = rule["remote_ip_prefix"] or ("::/0" if rule["ethertype"] == "IPv6" else "0.0.0.0/0")
    if rule["port_range_min"] != rule["port_range_max"]:  # not one of ours, and must not pass for one
        return Rule(source, f"{rule['port_range_min']}-{rule['port_range_max']}/{rule['protocol']}")
    return Rule(source, rule["protocol"], rule["port_range_min"])
