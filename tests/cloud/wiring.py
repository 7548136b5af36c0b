"""The namespaces, cables and routes that a topology needs, as `ip` commands.

    outsider --- internet --- router --- network --- server

A network is not a bridge. It routes between its ports and answers ARP for them, so every packet
passes its firewall with connection tracking, which not every kernel offers on a bridge.
"""

from typing import NamedTuple

from tests.cloud.layout import APT_PROXY, CONTROL_NAMESPACE, INTERNET_NAMESPACE, OUTSIDERS, PUBLIC_GATEWAY


class Piece(NamedTuple):
    make: tuple[str, ...]
    unmake: str


def network_namespace(network):
    return f"network-{network}"


def router_namespace(router):
    return f"router-{router}"


def server_namespace(port):
    return f"server-{port.id}"


def cloud_pieces(topology):
    """Return all but the servers, each piece after those that it needs."""
    pieces = [_namespace(CONTROL_NAMESPACE), _forwarding_namespace(INTERNET_NAMESPACE, PUBLIC_GATEWAY, APT_PROXY)]
    for number, address in enumerate(OUTSIDERS):
        pieces += [_namespace(address), _uplink(address, address, f"outsider{number}")]
    for port in topology.server_ports + topology.router_interfaces:
        pieces.append(_forwarding_namespace(network_namespace(port.network)))
    for port in topology.router_interfaces + topology.router_gateways:
        pieces.append(_forwarding_namespace(router_namespace(port.device)))
    pieces += map(_router_interface, topology.router_interfaces)
    for gateway in topology.router_gateways:
        pieces.append(_uplink(router_namespace(gateway.device), gateway.address, gateway.link))
        pieces += [_floating_route(ip, gateway) for ip in topology.floating_ips if ip.router == gateway.device]
    return list(dict.fromkeys(pieces))


def server_pieces(port):
    """Return a server's network stack, set up as DHCP would."""
    server = server_namespace(port)
    default_route = [f"ip -n {server} route add default via {port.gateway}"] if port.gateway else []
    return [_namespace(server), _cable(port, server, "eth0", *default_route)]


def _namespace(name, *more):
    return Piece((f"ip netns add {name}", f"ip -n {name} link set lo up", *more), f"ip netns delete {name}")


def _forwarding_namespace(name, *addresses):
    # rp_filter stops a server from using another's address, as port security does.
    settings = "net.ipv4.ip_forward=1 net.ipv4.conf.all.rp_filter=1"
    own = (f"ip -n {name} address add {address} dev lo" for address in addresses)
    return _namespace(name, f"ip netns exec {name} sysctl {settings}", *own)


def _uplink(namespace, address, link):
    make = (
        f"ip -n {INTERNET_NAMESPACE} link add {link} up type veth peer name uplink netns {namespace}",
        f"ip -n {INTERNET_NAMESPACE} route add {address} dev {link}",
        f"ip -n {namespace} address add {address} dev uplink",
        f"ip -n {namespace} link set uplink up",
        f"ip -n {namespace} route add default via {PUBLIC_GATEWAY} dev uplink onlink",
    )
    return Piece(make, f"ip -n {INTERNET_NAMESPACE} link delete {link}")


def _floating_route(floating_ip, gateway):
    route = f"{floating_ip.address} via {gateway.address} dev {gateway.link}"
    return Piece(
        (f"ip -n {INTERNET_NAMESPACE} route add {route} onlink",), f"ip -n {INTERNET_NAMESPACE} route delete {route}"
    )


def _router_interface(port):
    route = f"ip -n {network_namespace(port.network)} route replace default via {port.address} dev {port.link} onlink"
    return _cable(port, router_namespace(port.device), port.link, *([route] if port.address == port.gateway else []))


def _cable(port, namespace, interface, *more):
    network, link = network_namespace(port.network), port.link
    make = (
        f"ip -n {network} link add {link} up type veth peer name {interface} address {port.mac} netns {namespace}",
        f"ip netns exec {network} sysctl net.ipv4.conf.{link}.proxy_arp=1 net.ipv4.neigh.{link}.proxy_delay=0",
        f"ip -n {namespace} address add {port.address_with_prefix} dev {interface}",
        f"ip -n {namespace} link set {interface} up",
        f"ip -n {network} route add {port.address} dev {link}",
        # The network has no address of its own to send ARP requests from.
        f"ip -n {network} neighbour replace {port.address} lladdr {port.mac} dev {link}",
        *more,
    )
    return Piece(make, f"ip -n {network} link delete {link}")
