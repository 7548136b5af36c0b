"""The security groups that an environment needs, and their rules."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from dmsctl.cloud.steps import SHARED, Step
from dmsctl.cloud.stock import MAIN, Stock
from dmsctl.environment import Environment
from dmsctl.exposure import allow_from, openings
from dmsctl.model.topology import Host
from dmsctl.services import SITES

_MEMBERS = "members"
"""As a rule's peer: the environment's own hosts. Their firewalls narrow that down to the table's ports."""


class Rule(NamedTuple):
    peer: str
    protocol: str | None = None
    port: int | None = None
    direction: str = "ingress"

    def __str__(self) -> str:
        traffic = f"{self.port}/{self.protocol}" if self.port else self.protocol or "anything"
        return f"{traffic} {'from' if self.direction == 'ingress' else 'to'} {self.peer}"


_WAY_OUT = Rule("0.0.0.0/0", direction="egress")


def group_key(host: Host, part: str) -> str:
    return f"{part}-public" if host.entry.public else part


def wanted_rules(environment: Environment) -> dict[str, set[Rule]]:
    settings, allowed = environment.platform.openstack, allow_from(environment.platform)
    rules = {MAIN: {Rule(_MEMBERS), *(Rule(network, "tcp", 22) for network in settings.ssh_from)}}
    # Nothing from outside reaches a private host on a network of ours, and sites that are open alike share a
    # group: the usual quota is ten.
    for host in (host for host in environment.topology.hosts.values() if host.entry.public or settings.network):
        of_sites = []
        for part in host.parts:
            opened = openings([part], host.entry.public, settings.ssh_from, allowed)
            found = {Rule(opening["source"], opening["protocol"], opening["port"]) for opening in opened}
            if found and not (part in SITES and found in of_sites):
                rules[group_key(host, part)] = found
            of_sites += [found] if part in SITES else []
    return rules


def rule_steps(api: Any, stock: Stock, rules: dict[str, set[Rule]]) -> Iterator[Step]:
    groups = stock.ours["security group"]
    for key, wanted in rules.items():
        listed = groups[key].security_group_rules if key in groups else []
        found = {_as_rule(rule, groups.get(MAIN)): rule["id"] for rule in listed if rule["direction"] == "ingress"}
        new = sorted(wanted - found.keys(), key=str)
        # Neutron gives a new group its way out. A site may narrow that, but with none the hosts cannot work.
        if key == MAIN and key in groups and not any(map(_leads_out, listed)):
            new.append(_WAY_OUT)
        if new:
            resource, needs = f"security group {key}: {', '.join(map(str, new))}", {"security group rule": len(new)}
            yield Step(SHARED, resource, "open", partial(_open, api, stock, key, new), needs, gives_access=key == MAIN)
        for rule in sorted(found.keys() - wanted, key=str):
            close = partial(api.delete_security_group_rule, found[rule])
            yield Step(SHARED, f"security group {key}: {rule}", "close", close)


def _open(api: Any, stock: Stock, key: str, rules: list[Rule]) -> None:
    groups = stock.ours["security group"]
    bodies = [
        {
            "security_group_id": groups[key].id,
            "direction": direction,
            "ethertype": "IPv6" if ":" in peer else "IPv4",
            "protocol": protocol,
            "port_range_min": port,
            "port_range_max": port,
            **({"remote_group_id": groups[MAIN].id} if peer == _MEMBERS else {"remote_ip_prefix": peer}),
        }
        for peer, protocol, port, direction in rules
    ]
    list(api.create_security_group_rules(bodies))


def _leads_out(rule: dict[str, Any]) -> bool:
    return (rule["direction"], rule["ethertype"]) == ("egress", "IPv4")


def _as_rule(rule: dict[str, Any], members: Any) -> Rule:
    """One that is not ours must not pass for one."""
    if group := rule["remote_group_id"] or rule.get("remote_address_group_id"):
        peer = _MEMBERS if members and group == members.id else f"group {group}"
        peer += " over IPv6" if rule["ethertype"] == "IPv6" else ""
    else:
        peer = rule["remote_ip_prefix"] or ("::/0" if rule["ethertype"] == "IPv6" else "0.0.0.0/0")
    if rule["port_range_min"] != rule["port_range_max"]:
        return Rule(peer, f"{rule['port_range_min']}-{rule['port_range_max']}/{rule['protocol']}")
    return Rule(peer, rule["protocol"], rule["port_range_min"])
