"""Keeps users' URLs away from the platform and its network. It judges the address that is dialled, not the name."""

import asyncio
import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path
from typing import Any

from .errors import Failed

_NAT64, _IPV6_UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")


class _Private(Failed, OSError):
    """aiohttp expects an OSError, and then tries the name's next address."""


def is_public(text: str) -> bool:
    address = _unwrapped(text)
    return address.is_global and not address.is_multicast and (address.version == 4 or address in _IPV6_UNICAST)


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    if isinstance(address := ip_address(text), IPv4Address):
        return address
    return (
        IPv4Address(int(address) & 0xFFFFFFFF)
        if address in _NAT64
        else address.ipv4_mapped or address.sixtofour or address
    )


async def _addresses_of(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return sorted((str(entry[4][0]) for entry in found), key=lambda address: ":" in address)


@dataclass(frozen=True)
class Guard:
    hosts_file: str
    """It lists the platform's hosts as /etc/hosts would. They may have public addresses, and they trust this one."""
    named: frozenset[tuple[str, int]] = frozenset()

    async def allowing(self, host: str, port: int) -> "Guard":
        return Guard(self.hosts_file, self.named | {(address, port) for address in await _addresses_of(host)})

    def require(self, address: str, port: int) -> str:
        if (address, port) not in self.named and (not is_public(address) or self._is_ours(address)):
            raise _Private("The source is at a private address. An operator can allow it, under sources.")
        return address

    async def require_name(self, host: str, port: int) -> None:
        """For a server that a proxy will dial."""
        try:
            for address in await _addresses_of(host):
                self.require(address, port)
        except socket.gaierror:
            raise Failed(f"The platform cannot look up {host}. An operator can allow it, under sources.") from None
        except _Private as refusal:
            raise Failed(str(refusal)) from None

    async def address_of(self, host: str, port: int) -> str:
        return self.require((await _addresses_of(host))[0], port)

    def new_socket(self, wanted: Any) -> socket.socket:
        """aiohttp calls this for every connection, also after a redirect."""
        family, kind, protocol, _, peer = wanted
        self.require(*peer[:2])
        return socket.socket(family, kind, protocol)

    def _is_ours(self, address: str) -> bool:
        """Read for each connection, so that a new host is also safe from an attempt that is under way."""
        lines = Path(self.hosts_file).read_text().splitlines()
        return any(line.split()[:1] == [str(_unwrapped(address))] for line in lines)
