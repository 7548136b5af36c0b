"""The lab's network: a bridge in a namespace of its own, and the sockets that reach into it."""

import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from dmsctl.enter import enter_network
from dmsctl.lab.state import CONTROLLER_ADDRESS, NETWORK
from dmsctl.process import run

NAMESPACES = Path("/run/netns")
HUB = "lab"
_PREFIX = NETWORK.partition("/")[2]


class Sockets:
    """Makes sockets inside a network namespace."""

    def __init__(self, namespace: str) -> None:
        # A socket belongs to the namespace of the thread that made it.
        self._inside = ThreadPoolExecutor(1, initializer=enter_network, initargs=(NAMESPACES / namespace,))

    def connect(self, address: str, port: int, source: str | None = None) -> socket.socket:
        connection = self._inside.submit(socket.socket).result()
        try:
            if source:
                connection.bind((source, 0))
            connection.settimeout(5)
            connection.connect((address, port))
        except OSError:
            connection.close()
            raise
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return connection

    def listen(self, address: str, port: int) -> socket.socket:
        return self._inside.submit(socket.create_server, (address, port)).result()


class Network(Sockets):
    def __init__(self) -> None:
        keep_namespaces_private()
        _add_namespace(HUB)
        run("ip", "-n", HUB, "link", "add", "bridge0", "address", "02:00:00:00:00:01", "type", "bridge")
        _configure(HUB, "bridge0", CONTROLLER_ADDRESS)
        super().__init__(HUB)

    def plug(self, address: str) -> Path:
        """Give a host a new network stack, as a boot does."""
        self.unplug(address)
        _add_namespace(address)
        mac = "02:00:" + socket.inet_aton(address).hex(":")
        peer = ("peer", "name", "eth0", "address", mac, "netns", address)
        run("ip", "-n", HUB, "link", "add", address, "up", "master", "bridge0", "type", "veth", *peer)
        _configure(address, "eth0", address)
        return NAMESPACES / address

    def unplug(self, address: str) -> None:
        if (NAMESPACES / address).exists():
            run("ip", "-n", HUB, "link", "delete", address)
            run("ip", "netns", "delete", address)

    def forward(self, port: int, address: str) -> list[socket.socket]:
        """Lead a loopback port to a host's HTTPS, on this machine and under `dmsctl exec`."""

        def lead_in(client: socket.socket) -> None:
            relay(client, self.connect(address, 443))

        listeners = [socket.create_server(("127.0.0.1", port)), self.listen("127.0.0.1", port)]
        for listener in listeners:
            serve_in_background(listener, lead_in)
        return listeners


def keep_namespaces_private() -> None:
    """Leave the machine's own list of network namespaces as it is."""
    NAMESPACES.mkdir(exist_ok=True)
    run("mount", "-t", "tmpfs", "netns", NAMESPACES)


def serve_in_background(listener: socket.socket, handle: Callable[[socket.socket], None]) -> None:
    def converse(connection: socket.socket) -> None:
        with connection, suppress(OSError):  # either side may hang up
            handle(connection)

    def accept() -> None:
        with listener, suppress(OSError):  # shutting the listener down ends the loop
            while True:
                threading.Thread(target=converse, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


def relay(client: socket.socket, server: socket.socket) -> None:
    """Pass bytes both ways until both sides have finished, then close `server`."""
    with server:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        answers = threading.Thread(target=_pump, args=(server, client), daemon=True)
        answers.start()
        _pump(client, server)
        answers.join()


def _pump(source: socket.socket, target: socket.socket) -> None:
    outlet, inlet = os.pipe()
    with suppress(OSError):
        while pending := os.splice(source.fileno(), inlet, 1 << 16):
            while pending:
                pending -= os.splice(outlet, target.fileno(), pending)
    os.close(outlet)
    os.close(inlet)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _add_namespace(name: str) -> None:
    run("ip", "netns", "add", name)
    run("ip", "-n", name, "link", "set", "lo", "up")


def _configure(namespace: str, link: str, address: str) -> None:
    run("ip", "-n", namespace, "address", "add", f"{address}/{_PREFIX}", "dev", link)
    run("ip", "-n", namespace, "link", "set", link, "up")
