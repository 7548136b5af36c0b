"""Where the cloud's parts are: files, ports and addresses."""

import os
from pathlib import Path

from dmsctl.lab.state import LabFolder

REPOSITORY = Path(__file__).parents[2]

NUMBER = int(os.environ.get("TEST_CLOUD_NUMBER") or 0)
"""Clouds with different numbers run side by side."""

# No cloud's name is part of another's, since what one left behind is looked for by name.
CLOUD = LabFolder(Path(f"/var/lib/test{NUMBER or ''}-cloud"))
ACCESS_LOG = CLOUD.path / "access.log"
LOGS = CLOUD.path / "logs"
PRIVATE = CLOUD.path / "private"  # only root may look inside
CONFIGURATION = PRIVATE / "etc"
DATABASE_SOCKET = PRIVATE / "mariadb.socket"
SERVERS = PRIVATE / "servers"
VOLUMES = PRIVATE / "volumes"

_SERVICES = ("keystone", "placement", "glance", "neutron", "cinder", "nova")
PORTS = {service: port for port, service in enumerate(_SERVICES, 16000 + 10 * NUMBER)}
AUTH_URL = f"http://127.0.0.1:{PORTS['keystone']}/v3"
REGION = "RegionOne"
PROJECT_OF = {"lab": "lab", "colleague": "lab", "admin": "admin"}
# The services see clients come from this address, and each other from 127.0.0.1.
CLIENTS = "127.0.0.2"

# All of these are reserved for documentation (RFC 5737).
PUBLIC_NETWORK = "203.0.113.0/24"
PUBLIC_GATEWAY = "203.0.113.1"
APT_PROXY = "192.0.2.80"
OPERATOR = "192.0.2.10"
STRANGER = "198.51.100.10"
OUTSIDERS = (OPERATOR, STRANGER)  # each has a network namespace that is named after it

CONTROL_NAMESPACE = "control"
INTERNET_NAMESPACE = "internet"


def login(user, password):
    """Return the options with which keystoneauth logs a user in."""
    return {
        "auth_url": AUTH_URL,
        "username": user,
        "password": password,
        "project_name": PROJECT_OF[user],
        "user_domain_id": "default",
        "project_domain_id": "default",
    }
