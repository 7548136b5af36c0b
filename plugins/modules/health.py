"""What `dmsctl status` shows for one host."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..module_utils import collection_jobs, health
from ..module_utils.collection import in_force
from ..module_utils.host import Host, execute

DOCUMENTATION = """
module: health
short_description: Probe each of a host's units once
description: It changes nothing.
options:
  units: {description: "By unit: its part of the platform and its probe.", type: dict, required: true}
  checks: {description: What else to look at. The inventory has it as dms_host.health., type: dict, required: true}
"""

_ARGUMENTS = {name: {"type": "dict", "required": True} for name in ("units", "checks")}


def report(host: Host) -> dict[str, Any]:
    checks, clock = host.params["checks"], time.time()
    with ThreadPoolExecutor() as pool:
        certificates = pool.submit(health.of_certificates, checks["fqdn"], checks["certificates"])
        services = [*health.of_services(host.params["units"], checks), *certificates.result()]
    collections = [collection_jobs.report(collection) for collection in in_force()]
    return {"services": services, "collections": collections, "clock": clock}


if __name__ == "__main__":
    execute(report, _ARGUMENTS, reads_only=True)
