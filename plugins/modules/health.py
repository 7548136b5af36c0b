"""What `dmsctl status` shows for one host."""

from __future__ import annotations

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..module_utils import collection_jobs, hdfs_health, probes, systemd
from ..module_utils.backup import state
from ..module_utils.collection import in_force
from ..module_utils.host import Host, execute
from ..module_utils.paths import RESTORING
from ..module_utils.process import FAILURES
from ..module_utils.ranger_plugin import IN_FORCE, wait_until_current

DOCUMENTATION = """
module: health
short_description: Probe each of a host's units once
description: It changes nothing.
options:
  units: {description: "By unit: its part of the platform and its probe.", type: dict, required: true}
  volume: {description: Where the volume must be mounted, if the host has one.}
  ranger: {description: The address of the Ranger whose policies a NameNode must have.}
  backs_up: {description: Whether it must have a recent backup., type: bool}
  namenodes: {description: The addresses of all NameNodes., type: list, elements: str}
  datanodes: {description: The names that a NameNode must hear from., type: list, elements: str}
"""

_ARGUMENTS = {
    "units": {"type": "dict", "required": True},
    "volume": {},
    "ranger": {},
    "backs_up": {"type": "bool"},
    "namenodes": {"type": "list", "elements": "str"},
    "datanodes": {"type": "list", "elements": "str"},
}
_NEARLY_FULL = 0.98


def report(host: Host) -> dict[str, Any]:
    units, clock = host.params["units"], time.time()
    states = systemd.states(units)

    def examine(name: str) -> dict[str, Any]:
        probe = units[name]["probe"]
        problem = probes.problem_of(states[name], probe)
        found = {"name": units[name]["part"], "unit": name, "cause": problem, "state": states[name]["ActiveState"]}
        if not problem and probe["kind"] == "namenode":
            found |= hdfs_health.examine(probe, host.params["namenodes"], host.params["datanodes"])
        return found

    with ThreadPoolExecutor() as pool:
        services = list(pool.map(examine, units))
    if volume := host.params["volume"]:
        services.append({"name": "volume", "unit": "srv-dms.mount", "cause": _volume_problem(volume), "state": ""})
    if ranger := host.params["ranger"]:
        services.append({"name": "ranger-plugin", "unit": "hdfs-namenode", **_plugin_health(ranger)})
    if host.params["backs_up"]:
        services.append({"name": "backup", "unit": "last backup", "cause": state.problem(), "state": "active"})
    if RESTORING.exists():
        services.append({"name": "restore", "unit": "restore", "cause": "A restore has not ended.", "state": "active"})
    collections = [collection_jobs.report(collection) for collection in in_force()]
    return {"services": services, "collections": collections, "clock": clock}


def _plugin_health(ranger: str) -> dict[str, str | None]:
    if not IN_FORCE.exists():
        return {"cause": "HDFS does not obey Ranger yet.", "state": "inactive"}
    try:
        wait_until_current(ranger, 8)
    except FAILURES as error:
        return {"cause": f"Changes in Ranger do not reach HDFS. {error}", "state": "active"}
    return {"cause": None, "state": "active"}


def _volume_problem(path: str) -> str | None:
    if not os.path.ismount(path):
        return "The volume is not mounted, so the services that keep data stay stopped."
    usage = shutil.disk_usage(path)
    return f"The volume is {usage.used / usage.total:.0%} full." if usage.used > usage.total * _NEARLY_FULL else None


if __name__ == "__main__":
    execute(report, _ARGUMENTS, reads_only=True)
