"""Starting the OpenStack services, in the order in which they need each other."""

import json
import secrets
from contextlib import suppress

from tests.cloud.configuration import configuration_file, write_configuration
from tests.cloud.database import start_database
from tests.cloud.layout import AUTH_URL, CONTROL_NAMESPACE, PORTS, PROJECT_OF, REGION
from tests.cloud.programs import Program

from dmsctl.lab.network import Sockets


class ControlPlane:
    def __init__(self, environment):
        self.passwords = {user: secrets.token_hex(16) for user in PROJECT_OF}
        self._environment = environment
        self._sockets = Sockets(CONTROL_NAMESPACE)
        self._daemons = {}

    def start(self):
        write_configuration(self._environment, self.passwords["admin"])
        self._daemons["mariadb"] = start_database(self._environment)
        self._launch("keystone", "placement", "glance", "neutron", "cinder")
        self._bootstrap_keystone()
        self._wait_for("keystone")
        self._seed("identity")
        self._wait_for("placement")
        self._launch("nova")  # its compute service looks Placement up in the catalog as it starts
        self._wait_for(*PORTS)
        self._seed("resources")

    def check(self):
        for daemon in self._daemons.values():
            daemon.check()

    def _launch(self, *services):
        for service in services:
            self._daemons[service] = self._python(service, "tests.cloud.services.serve", service)

    def _wait_for(self, *services):
        for service in services:
            self._daemons[service].wait_until(lambda port=PORTS[service]: self._listens(port))

    def _listens(self, port):
        with suppress(OSError), self._sockets.connect("127.0.0.1", port):
            return True
        return False

    def _bootstrap_keystone(self):
        Program(
            "keystone-manage",
            *(self._environment / "bin/keystone-manage", "--config-file", configuration_file("keystone"), "bootstrap"),
            OS_BOOTSTRAP_PASSWORD=self.passwords["admin"],
            OS_BOOTSTRAP_PUBLIC_URL=AUTH_URL,
            OS_BOOTSTRAP_INTERNAL_URL=AUTH_URL,
            OS_BOOTSTRAP_REGION_ID=REGION,
        ).finish()

    def _seed(self, part):
        self._python("seed", "tests.cloud.services.seed", part, PASSWORDS=json.dumps(self.passwords)).finish()

    def _python(self, name, module, argument, **variables):
        return Program(name, self._environment / "bin/python", "-m", module, argument, **variables)
