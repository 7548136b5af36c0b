"""Takes a host through one step of the plan in the file that `dms_restoring` names."""

import json
from pathlib import Path
from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl.access import access_to
from dmsctl.backup.plan import Plan
from dmsctl.backup.relay import reachable
from dmsctl.backup.target import from_a_host


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        environment, host, step = self.environment, self.variables["inventory_hostname"], arguments["step"]
        plan = Plan(**json.loads(Path(self.variables["dms_restoring"]).read_bytes()))
        order = plan.order_for(environment.topology, environment.topology.hosts[host], step)
        if step in ("begin", "end") or (order["stores"] and step == "check" and plan.is_checked):
            return self.on_host("restore", step=step, order=json.dumps(order))
        if not (order["stores"] and plan.target):
            return {}
        folder, restic = (
            Path(plan.folder) if plan.folder else None,
            f"{self.variables['dms_run']['releases']['restic']}/restic",
        )
        with reachable(
            from_a_host(plan.target, environment.topology), folder, access_to(environment), host, writable=False
        ) as target:
            return self.on_host("restore", step=step, order=json.dumps({**order, "target": target, "restic": restic}))
