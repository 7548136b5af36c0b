"""restart."""

import json
import time
from typing import Any

from dmsctl.commands.health import examine
from dmsctl.commands.output import announce, counted, print_changes, print_json, results
from dmsctl.commands.progress import run_to_the_end
from dmsctl.commands.remote import units_named
from dmsctl.environment import Environment
from dmsctl.errors import Failure
from dmsctl.interruptions import interrupted, weakened
from dmsctl.services import TABLE


def restart(
    environment: Environment,
    service: str | None,
    hosts: list[str],
    reboot: bool,
    plan_only: bool,
    yes: bool,
    as_json: bool,
    verbosity: int,
) -> None:
    started, topology, units = time.monotonic(), environment.topology, units_named(environment, service, hosts)
    if reboot:
        units = {host: [unit for part in topology.hosts[host].parts for unit in TABLE[part].units] for host in units}
    rows, _ = examine(environment, verbosity)
    _refuse_silent_hosts(environment, [row for row in rows if row["host"] in units])
    units = {host: units[host] for host in sorted(units, key=lambda host: _turn(host, units[host], rows))}
    changes = [{"host": host, "resource": unit, "action": "restart"} for host in units for unit in units[host]]
    interruptions = [*interrupted(topology, changes), *weakened(changes, rows)]
    if reboot:
        changes = [{"host": host, "resource": "host", "action": "reboot"} for host in units]
    if plan_only and not as_json:
        print_changes(changes)
    announce(interruptions, yes or plan_only)
    if not plan_only:
        variables = {"dms_restart": units, **({"dms_reboot": True} if reboot else {})}
        run_to_the_end(environment, "restart", [f"--extra-vars={json.dumps(variables)}"], verbosity)
    if as_json:
        print_json({"changes": changes, "interruptions": interruptions})
    elif not plan_only:
        done = f"Rebooted {counted(len(units), 'host')}" if reboot else f"Restarted {counted(len(changes), 'unit')}"
        results.print(f"{done} in {time.monotonic() - started:.0f} s.", style="bold")


def _refuse_silent_hosts(environment: Environment, rows: list[dict[str, Any]]) -> None:
    if silent := sorted({row["host"] for row in rows if (row["cause"] or "").startswith("No answer")}):
        raise Failure(
            f"{', '.join(silent)} does not answer, so nothing was restarted.\n"
            f"  dmsctl status -e {environment.handle} says why. --host chooses other hosts."
        )


def _turn(host: str, units: list[str], rows: list[dict[str, Any]]) -> tuple[bool, bool]:
    """What is broken goes first, and the active NameNode last, so that HDFS fails over only once."""
    own = [row for row in rows if row["host"] == host and row["unit"] in units]
    return all(row["healthy"] for row in own), any(row.get("role") == "active" for row in own)
