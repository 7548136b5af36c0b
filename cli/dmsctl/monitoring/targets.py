"""What Prometheus scrapes, as a file that it follows without a restart."""

from typing import Any

from dmsctl.model.topology import Topology
from dmsctl.services import EXPORTER_PORT


def targets(topology: Topology) -> list[dict[str, Any]]:
    hosts = topology.running("monitoring-agent")
    return [{"targets": [f"{host.fqdn}:{EXPORTER_PORT}"], "labels": {"host": host.name}} for host in hosts]
