"""Looks at a host, checks that it is ours, and takes or gives back its lock."""

import getpass
import os
import socket
import time
from pathlib import Path
from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl import marks
from dmsctl.clock import CLOCK_ADVICE, clock_problem
from dmsctl.errors import Failure


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        request = {
            "state": arguments.get("state", "claimed"),
            "environment_id": self.environment.id,
            "name": self.variables["inventory_hostname"],
            "mark_format": marks.FORMAT,
            "admin_networks": self.variables["dms"]["admin_networks"],
            "holder": {
                "who": f"{getpass.getuser()}@{socket.gethostname()}",
                "run": _identity(os.getppid()),  # ansible-playbook, which forked this worker
            },
        }
        sent = time.time()
        result = self.on_host("claim", **request)
        if (other := result.get("held_by")) and _has_ended(other["run"]):
            result = self.on_host("claim", **request, ended_run=other["run"])
        checks_clock = "clock" in result and arguments.get("check_clock", True)
        if checks_clock and (problem := clock_problem(request["name"], result["clock"], sent, time.time())):
            raise Failure(f"{problem}\n  {CLOCK_ADVICE}")
        return result


def _identity(pid: int) -> dict[str, Any]:
    state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    processes = Path("/proc/self/ns/pid").readlink()
    return {"machine": f"{boot} {processes}", "pid": pid, "started": None if state == "Z" else fields[18]}


def _has_ended(run: dict[str, Any]) -> bool:
    """A run on another machine may be alive; its lock has to expire."""
    if run["machine"] != _identity(os.getpid())["machine"]:
        return False
    try:
        return _identity(run["pid"]) != run
    except (FileNotFoundError, ProcessLookupError):
        return True
