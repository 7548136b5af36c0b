"""The nftables rules that a topology needs: security groups in each network, NAT in each router."""

from ipaddress import ip_network

from tests.cloud.wiring import network_namespace, router_namespace


def rulesets(topology):
    """Return the whole ruleset of each namespace that has one."""
    networks = {port.network for port in topology.server_ports + topology.router_interfaces}
    return {
        **{network_namespace(network): _security_groups(topology, network) for network in networks},
        **{router_namespace(gateway.device): _nat(topology, gateway) for gateway in topology.router_gateways},
    }


def _security_groups(topology, network):
    ports = [port for port in topology.server_ports if port.network == network]
    return _ruleset(
        _filter_chain(topology, ports, "egress", side="iifname", remote="daddr"),
        _filter_chain(topology, ports, "ingress", side="oifname", remote="saddr"),
    )


def _filter_chain(topology, ports, direction, side, remote):
    # Only replies pass unexamined, so removing a rule also cuts the connections that it let in.
    lines = ["ct direction reply accept", "ct state related accept", f'{side} "router*" accept']
    for port in ports:
        rules = [rule for rule in topology.rules if rule.group in port.groups and rule.direction == direction]
        lines += [
            f'{side} "{port.link}" ip {remote} {{ {", ".join(peers)} }} {_traffic(rule)} accept'
            for rule in rules
            if (peers := _peers(topology, rule))
        ]
        if not port.filtered:
            lines.append(f'{side} "{port.link}" accept')
    return _chain(direction, "type filter hook forward priority filter; policy drop", lines)


def _peers(topology, rule):
    if rule.remote_group:
        return sorted({port.address for port in topology.ports if rule.remote_group in port.groups})
    return [str(ip_network(rule.remote_prefix or "0.0.0.0/0", strict=False))]


def _traffic(rule):
    if rule.protocol in (None, "0", "ip"):
        return ""
    if rule.first is None:
        return f"ip protocol {rule.protocol}"
    if rule.protocol in ("icmp", "1"):
        return f"icmp type {rule.first}" + ("" if rule.last is None else f" icmp code {rule.last}")
    ports = rule.first if rule.first == rule.last else f"{rule.first}-{rule.last}"
    return f"ip protocol {rule.protocol} th dport {ports}"


def _nat(topology, gateway):
    floating_ips = [ip for ip in topology.floating_ips if ip.router == gateway.device]
    inward = [f"ip daddr {ip.address} dnat to {ip.fixed_address}" for ip in floating_ips]
    outward = [
        'iifname "uplink" accept',  # an outsider keeps its address
        'oifname != "uplink" ct status & dnat == 0 accept',  # and so does a server that calls a fixed address
        *(f"ip saddr {ip.fixed_address} snat to {ip.address}" for ip in floating_ips),
        f"snat to {gateway.address}",
    ]
    return _ruleset(
        _chain("inward", "type nat hook prerouting priority dstnat", inward),
        _chain("outward", "type nat hook postrouting priority srcnat", outward),
    )


def _chain(name, hook, lines):
    return "\n".join([f"chain {name}_rules {{", f"{hook};", *lines, "}"])


def _ruleset(*chains):
    return "\n".join(["flush ruleset", "table ip cloud {", *chains, "}", ""])
