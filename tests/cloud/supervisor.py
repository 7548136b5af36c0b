"""The process that owns the running cloud. It answers both the tests and the services' back ends."""

import json
import os
import socket
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.cloud import layout
from tests.cloud.control_plane import ControlPlane
from tests.cloud.fabric import Fabric
from tests.cloud.faults import Faults
from tests.cloud.guest import Guest, cloud_image

from dmsctl.lab.apt_proxy import AptProxy
from dmsctl.lab.container import keep_nspawn_state_private
from dmsctl.lab.image import apt_sources
from dmsctl.lab.network import Sockets, keep_namespaces_private, relay, serve_in_background
from dmsctl.lab.state import APT_PROXY_PORT
from dmsctl.lab.supervisor import open_control_socket


class Supervisor:
    def __init__(self, environment):
        self.fabric = Fabric()
        self.faults = Faults()
        self.control_plane = ControlPlane(environment)
        self.operator = Sockets(layout.OPERATOR)
        self.guests = {}
        self.verbs = {
            # from tests
            "passwords": self.passwords,
            "add_fault": self.faults.add,
            "remove_fault": self.faults.remove,
            "limit_pages": self.faults.limit_pages,
            # from the services
            "treatment": self.faults.treatment,
            "rewire": self.fabric.rewire,
            "create_guest": self.create_guest,
            "operate_guest": self.operate_guest,
            "delete_guest": self.delete_guest,
        }
        self._publish_apis()
        background = ThreadPoolExecutor()
        self.image = background.submit(self._prepare_image)
        self.started = background.submit(self.control_plane.start)

    def answer(self, client):
        if not (line := client.makefile().readline()):
            return
        request = json.loads(line)
        if (verb := request.pop("verb")) == "dial":
            with self.operator.connect(**request) as connection:
                socket.send_fds(client, [b"."], [connection.fileno()])
            return
        try:
            reply = {"result": self.verbs[verb](**request)}
        except Exception as error:
            traceback.print_exc()
            reply = {"error": f"{verb}: {error}"}
        client.sendall(json.dumps(reply).encode() + b"\n")

    def passwords(self):
        """Answer only once the cloud is ready for their use."""
        self.started.result()
        self.image.result()
        self.control_plane.check()
        return self.control_plane.passwords

    def create_guest(self, server, port, config_drive):
        self.guests[server] = Guest(server, self.image.result(), self.fabric, port, config_drive)

    def operate_guest(self, server, operation, arguments):
        return getattr(self.guests[server], operation)(*arguments)

    def delete_guest(self, server):
        if guest := self.guests.pop(server, None):
            guest.delete()

    def _prepare_image(self):
        image, apt = cloud_image(), AptProxy()
        apt.sources = apt_sources(image)
        serve_in_background(Sockets(layout.INTERNET_NAMESPACE).listen(layout.APT_PROXY, APT_PROXY_PORT), apt.serve)
        return image

    def _publish_apis(self):
        """Lead each API's port to its service, from the loopback of this machine and of each outsider."""
        services = Sockets(layout.CONTROL_NAMESPACE)
        outsiders = [Sockets(address) for address in layout.OUTSIDERS]

        def lead_in(port, client):
            relay(client, services.connect("127.0.0.1", port, source=layout.CLIENTS))

        for port in layout.PORTS.values():
            serve_in_background(socket.create_server(("127.0.0.1", port)), partial(lead_in, port))
            for outsider in outsiders:
                serve_in_background(outsider.listen("127.0.0.1", port), partial(lead_in, port))


def main(owner):
    layout.PRIVATE.mkdir(mode=0o700)
    for folder in (layout.LOGS, layout.SERVERS, layout.VOLUMES):
        folder.mkdir()
    keep_namespaces_private()
    keep_nspawn_state_private()
    supervisor = Supervisor(Path(os.environ["TEST_CLOUD_ENVIRONMENT"]))
    serve_in_background(open_control_socket(layout.CLOUD, owner), supervisor.answer)
    threading.Event().wait()


if __name__ == "__main__":
    main(owner=int(sys.argv[2]))
