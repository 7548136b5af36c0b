"""The process that owns a running lab, and answers its owner on the control socket."""

import json
import os
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dmsctl.atomic import write_atomically
from dmsctl.errors import Failure
from dmsctl.lab.apt_proxy import AptProxy
from dmsctl.lab.container import keep_nspawn_state_private
from dmsctl.lab.image import apt_sources, ensure_image
from dmsctl.lab.machine import Machine, make_ssh_key
from dmsctl.lab.network import Network, relay, serve_in_background
from dmsctl.lab.state import APT_PROXY_PORT, CONTROLLER_ADDRESS, SITE_PROXY_PORT, LabFolder, Layout
from dmsctl.process import with_variable


class Supervisor:
    def __init__(self, lab: LabFolder) -> None:
        self.lab = lab
        self.network = Network()
        self.apt = AptProxy()
        self.machines: dict[str, Machine] = {}
        self.forwards: dict[str, list[socket.socket]] = {}
        self.changing = threading.Lock()
        serve_in_background(self.network.listen(CONTROLLER_ADDRESS, APT_PROXY_PORT), self.apt.serve)
        serve_in_background(self.network.listen(CONTROLLER_ADDRESS, SITE_PROXY_PORT), self._lead_out)

    def _lead_out(self, client: socket.socket) -> None:
        if proxy := self.lab.layout().proxy:
            relay(client, socket.create_connection((urlsplit(proxy).hostname, urlsplit(proxy).port or 0)))

    def answer(self, client: socket.socket) -> None:
        if not (line := client.makefile().readline()):
            return
        request = json.loads(line)
        if request["verb"] == "dial":
            with self.network.connect(request["address"], request["port"]) as connection:
                socket.send_fds(client, [b"."], [connection.fileno()])
            return
        try:
            with self.changing:
                reply = {"result": self._perform(request)}
        except (Failure, OSError) as error:
            traceback.print_exc()
            reply = {"error": str(error)}
        client.sendall(json.dumps(reply).encode() + b"\n")

    def run_until_shutdown(self) -> None:
        """A namespace's first process ignores SIGTERM by default, and this machine's shutdown would wait 90 s."""
        stopping = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stopping.set())
        while not stopping.is_set():
            time.sleep(1)  # a wait would not end when the signal goes to another thread
        # Each systemd-nspawn got the signal too, and at a second one would kill its host.
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline and any(machine.running for machine in self.machines.values()):
            time.sleep(0.1)

    def _perform(self, request: dict[str, Any]) -> Any:
        if request["verb"] == "converge":
            self._converge(Layout.from_json(request["layout"]))
        elif request["verb"] == "delete":
            self._delete(request["names"])
        elif request["verb"] == "clear":
            self._take(request["name"]).clear()
        return [name for name, machine in self.machines.items() if machine.running]

    def _converge(self, layout: Layout) -> None:
        self._record(layout)
        with with_variable("http_proxy", layout.proxy) if layout.proxy else nullcontext():
            image = ensure_image(layout.suite)
        self.apt.sources = set() if layout.proxy else {f"{url}/" for url in layout.mirrors} or apt_sources(image)
        for name, guest in layout.guests.items():
            if guest.web_port and name not in self.forwards:
                self.forwards[name] = self.network.forward(guest.web_port, guest.address)
            self.machines.setdefault(name, Machine(self.lab, name, guest, self.network)).converge(guest, image)
        keys = (f"{machine.guest.address} {machine.host_key()}\n" for machine in self.machines.values())
        write_atomically(self.lab.known_hosts, "".join(keys).encode())
        for machine in self.machines.values():
            machine.wait_for_ssh()

    def _delete(self, names: list[str]) -> None:
        layout = self.lab.layout()
        for name in names:
            self._take(name).delete()
            for listener in self.forwards.pop(name, []):
                listener.shutdown(socket.SHUT_RDWR)
        self._record(replace(layout, guests={n: guest for n, guest in layout.guests.items() if n not in names}))

    def _take(self, name: str) -> Machine:
        return self.machines.pop(name, None) or Machine(self.lab, name, self.lab.layout().guests[name], self.network)

    def _record(self, layout: Layout) -> None:
        write_atomically(self.lab.layout_file, json.dumps(layout.to_json(), indent=2).encode())


def main(lab: LabFolder, owner: int) -> None:
    (lab.path / "hosts").mkdir(mode=0o700, exist_ok=True)
    if not lab.ssh_key.with_suffix(".pub").exists():
        lab.ssh_key.unlink(missing_ok=True)
        make_ssh_key(lab.ssh_key)
    os.chown(lab.ssh_key, owner, -1)
    keep_nspawn_state_private()
    supervisor = Supervisor(lab)
    serve_in_background(open_control_socket(lab, owner), supervisor.answer)
    supervisor.run_until_shutdown()


def open_control_socket(lab: LabFolder, owner: int) -> socket.socket:
    lab.control_socket.unlink(missing_ok=True)
    control = socket.socket(socket.AF_UNIX)
    control.bind(str(lab.control_socket))
    lab.control_socket.chmod(0o600)
    os.chown(lab.control_socket, owner, -1)
    control.listen()
    return control


if __name__ == "__main__":
    main(LabFolder(Path(sys.argv[1])), int(sys.argv[2]))
