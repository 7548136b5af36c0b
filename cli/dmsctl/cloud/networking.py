"""Network, router, ports and floating IPs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.security_groups import group_key, rule_steps, wanted_rules
from dmsctl.cloud.steps import SHARED, Step, Wave, choose
from dmsctl.cloud.stock import MAIN, Stock, name_for
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.model.topology import Host

_PORTS_AT_ONCE = 20  # few enough that a slow Neutron answers before a gateway gives up


class Networking:
    def __init__(self, cloud: Cloud, stock: Stock, environment: Environment) -> None:
        self.api, self.stock, self.environment = cloud.network, stock, environment
        self.settings, self.hosts = environment.platform.openstack, environment.topology.hosts
        self.rules = wanted_rules(environment)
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
        self._refuse_other_cidr()
        own = [] if self.their_subnet else ["network", "subnet", *([] if self.their_router else ["router"])]
        makers = {"network": self._make_network, "subnet": self._make_subnet, "router": self._make_router}
        missing = {kind: self._create(kind, MAIN, SHARED, makers[kind]) for kind in own if not self.stock.ours[kind]}
        groups = [key for key in self.rules if key not in self.stock.ours["security group"]]
        first = [step for kind, step in missing.items() if kind != "subnet"]
        first += (self._create("security group", key, SHARED, self._make_group) for key in groups)
        second = [step for kind, step in missing.items() if kind == "subnet"]
        return [
            Wave([*first, *self._gateway_steps()]),
            Wave([*second, *rule_steps(self.api, self.stock, self.rules)]),
            Wave([*self._uplink_steps(), *self._new_port_steps(), *self._port_steps()]),
        ]

    def public_waves(self) -> list[Wave]:
        """An address that is detached stays reserved, since DNS may still name it."""
        unwanted = list(self._unwanted_addresses())
        detachments = [
            Step(host.name, "floating IP", "detach", partial(self.api.update_ip, address, port_id=None))
            for host, address in unwanted
        ]
        spare, public = (
            [address for _, address in unwanted],
            (host for host in self.hosts.values() if host.entry.public),
        )
        return [Wave(detachments), Wave([step for host in public for step in self._attachment_steps(host, spare)])]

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
        return {"name": name_for(self.environment.name, key), "description": self.stock.mark(key)}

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

    def _refuse_other_cidr(self) -> None:
        if (subnet := self.stock.ours["subnet"].get(MAIN)) and subnet.cidr != self.settings.cidr:
            raise BadInput(f"The subnet is {subnet.cidr} and cannot change.\n  Set openstack.cidr back.")

    def _gateway_steps(self) -> Iterator[Step]:
        if self.their_subnet or self.their_router or not (router := self.stock.ours["router"].get(MAIN)):
            return
        if (router.external_gateway_info or {}).get("network_id") == self.external.id:
            return
        if any(address.router_id == router.id for address in self.stock.listed["floating IP"]):
            raise BadInput(
                f"The floating IPs are not from {self.external.name}, and cannot move.\n"
                "  Set openstack.external_network back."
            )
        connect = partial(self.api.update_router, router.id, external_gateway_info={"network_id": self.external.id})
        yield Step(SHARED, "router: gateway", "update", connect, gives_access=True)

    def _uplink_steps(self) -> Iterator[Step]:
        def router() -> Any:
            return self.their_router or self.stock.ours["router"].get(MAIN)

        def connect() -> None:
            self.api.add_interface_to_router(router(), self._subnet.id)

        if self.their_subnet:
            return
        linked = [port.device_id for port in router_ports(self.stock, self._subnet)] if self._subnet else []
        if not linked:
            yield Step(SHARED, "router interface", "create", connect, {"port": 1}, gives_access=True)
        elif not (router() and router().id in linked):
            raise BadInput(
                f"The subnet is on router {linked[0]}, which is not this environment's.\n"
                "  Name it in openstack.router, or take the subnet off it."
            )

    def _group_keys(self, host: Host) -> list[str]:
        return [MAIN, *(key for part in host.parts if (key := group_key(host, part)) in self.rules)]

    def _group_ids(self, host: Host) -> list[str]:
        groups = self.stock.ours["security group"]
        return sorted(groups[key].id if key in groups else key for key in self._group_keys(host))

    def _new_port_steps(self) -> Iterator[Step]:
        new = [host for host in self.hosts.values() if host.name not in self.stock.ours["port"]]
        for start in range(0, len(new), _PORTS_AT_ONCE):
            make = partial(self._make_ports, batch := new[start : start + _PORTS_AT_ONCE])
            yield from (Step(host.name, "port", "create", make, {"port": 1}) for host in batch)

    def _port_steps(self) -> Iterator[Step]:
        def regroup(host: Host, port: Any) -> None:
            # The SDK also says False where the cloud has no such switch.
            is_off = not port.is_port_security_enabled and "port-security" in (e.alias for e in self.api.extensions())
            switch = {"is_port_security_enabled": True} if is_off else {}
            self.api.update_port(port.id, security_group_ids=self._group_ids(host), **switch)

        for host in self.hosts.values():
            if not (port := self.stock.ours["port"].get(host.name)):
                continue
            if not self._subnet or port.network_id != self._subnet.network_id:
                raise BadInput(f"{host.name} is on another network, and cannot move.\n  Set openstack.network back.")
            if sorted(port.security_group_ids) != self._group_ids(host):
                yield Step(host.name, "security groups", "update", partial(regroup, host, port), gives_access=True)

    def _attachment_steps(self, host: Host, spare: list[Any]) -> Iterator[Step]:
        ports, wanted = self.stock.ours["port"], floating_ip(self.stock, host)

        def create() -> None:
            made = self._reserve(host.name, self._marked(host.name), port_id=ports[host.name].id)
            self.stock.ours["floating IP"][host.name] = made

        def attach() -> None:
            self.api.update_ip(wanted.id, port_id=ports[host.name].id)

        if not wanted:
            yield Step(host.name, "floating IP", "create", create, {"floating IP": 1}, gives_access=True)
        elif not wanted.port_id or any(address is wanted for address in spare):
            yield Step(host.name, "floating IP", "attach", attach, gives_access=True)
        elif host.name not in ports or wanted.port_id != ports[host.name].id:
            raise BadInput(
                f"{host.name}'s floating IP {wanted.floating_ip_address} is in use by port {wanted.port_id}.\n"
                "  Detach it there first."
            )

    def _unwanted_addresses(self) -> Iterator[tuple[Host, Any]]:
        hosts = {port.id: self.hosts.get(name) for name, port in self.stock.ours["port"].items()}
        for address in self.stock.listed["floating IP"]:
            if (host := hosts.get(address.port_id)) and not (
                host.entry.public and address is floating_ip(self.stock, host)
            ):
                yield host, address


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
