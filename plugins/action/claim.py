"""Looks at a host, checks that it is ours, and takes or gives back its lock."""

import time
from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl import marks
from dmsctl.clock import CLOCK_ADVICE, clock_problem
from dmsctl.errors import Failure
from dmsctl.holder import Holder


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        request = {
            "state": arguments.get("state", "claimed"),
            "environment_id": self.environment.id,
            "name": self.variables["inventory_hostname"],
            "mark_format": marks.FORMAT,
            "admin_networks": self.variables["dms"]["ssh_networks"],
            "device": self.variables.get("dms_host", {}).get("device"),
            "holder": self.holder._asdict(),
        }
        sent = time.time()
        result = self.in_session("claim", **request)
        if (other := result.get("held_by")) and Holder(other["who"], other["run"]).has_ended():
            result = self.in_session("claim", **request, ended_run=other["run"])
        checks_clock = "clock" in result and arguments.get("check_clock", True)
        if checks_clock and (problem := clock_problem(request["name"], result["clock"], sent, time.time())):
            raise Failure(f"{problem}\n  {CLOCK_ADVICE}")
        return result
