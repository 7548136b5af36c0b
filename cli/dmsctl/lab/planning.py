"""Which lab an environment has, and what it should look like. Nothing here changes anything."""

import ipaddress
import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.lab.state import LABS, NETWORK, Guest, LabFolder, Layout, all_labs
from dmsctl.model.sections.hosts import LAB_SYSTEMS
from dmsctl.model.values import format_size
from dmsctl.site_network import mirrors

_WEB_PORTS = range(20000, 30000)  # below the ports that the kernel hands out


def lab_of(environment: Environment) -> LabFolder:
    """Find a lab by its mark, so that the folder can move; name a new one after the folder."""
    if environment_id := environment.id:
        for lab in all_labs():
            if lab.layout().environment_id == environment_id:
                return lab
    return LabFolder(
        LABS / f"{re.sub('[^a-z0-9]+', '-', environment.name.lower())[:20].strip('-')}-{environment.place}"
    )


def host_keys_of(environment: Environment, server: str) -> list[str]:
    """Return none unless it is a host of the lab. In a check run, that may be still to be made."""
    if not (host := environment.topology.lab_host(server)):
        return []
    if not (guest := (lab := lab_of(environment)).layout().guests.get(host.name)):
        return []
    known = (line.split(" ", 1) for line in lab.known_hosts.read_text().splitlines())
    return [key for address, key in known if address == guest.address]


def wanted_layout(environment: Environment, lab: LabFolder) -> Layout:
    """Hosts keep their address and port for life, and stay until they are pruned."""
    current = lab.layout()
    guests = dict(current.guests)
    addresses, ports = _free_addresses(current), _free_ports(lab)
    for name, host in environment.topology.hosts.items():
        guest = guests.get(name) or Guest(next(addresses), None, None)
        web_port = guest.web_port or (next(ports) if host.serves_web else None)
        guests[name] = replace(guest, volume=host.entry.volume or guest.volume, web_port=web_port)
    site, suite = environment.platform.site, LAB_SYSTEMS[environment.platform.lab.image]
    return Layout(environment.id, suite, guests, site.proxy, mirrors(site).get("debian", []))


def refuse_losses(environment: Environment, current: Layout, wanted: Layout) -> None:
    if current.environment_id not in (None, environment.id):
        raise BadInput(
            f"This folder has a lab, but {environment.id_file} and the secrets that made it are gone.\n"
            f"  Put them back, or start again with: dmsctl destroy -e {environment.handle}"
        )
    if current.guests and current.suite != wanted.suite:
        raise BadInput("lab.image has changed, and that would replace every host.\n  Set it back, or destroy the lab.")
    for name, guest in current.guests.items():
        if guest.volume and (size := wanted.guests[name].volume or 0) < guest.volume:
            raise BadInput(
                f"{name}'s volume is {format_size(guest.volume)} and cannot shrink to {format_size(size)}.\n"
                f"  Set it back to {format_size(guest.volume)} or more."
            )


def layout_changes(current: Layout, wanted: Layout, running: list[str]) -> list[dict[str, str]]:
    changes = []
    for name, guest in wanted.guests.items():
        before = current.guests.get(name)
        if before is None or name not in running:
            changes.append((name, "lab host", "start" if before else "create"))
        elif guest.volume and not before.volume:
            changes.append((name, "lab host", "restart"))
        if guest.volume != (before and before.volume):
            action = "grow" if before and before.volume else "create"
            changes.append((name, f"volume of {format_size(guest.volume or 0)}", action))
        if before and guest.web_port != before.web_port:
            changes.append((name, f"browser port {guest.web_port}", "create"))
    return [{"host": host, "resource": resource, "action": action} for host, resource, action in changes]


def _free_addresses(layout: Layout) -> Iterator[str]:
    taken = {guest.address for guest in layout.guests.values()}
    network = ipaddress.ip_network(NETWORK)
    return (str(network[n]) for n in range(11, network.num_addresses - 1) if str(network[n]) not in taken)


def _free_ports(lab: LabFolder) -> Iterator[int]:
    taken = {guest.web_port for other in all_labs() for guest in other.layout().guests.values()}
    start = int(lab.path.name[-8:], 16) % len(_WEB_PORTS)
    for port in (*_WEB_PORTS[start:], *_WEB_PORTS[:start]):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            if port not in taken:
                yield port
