"""Has a host save the manifest or its stores, lending it the repository if that is on the controller."""

import json
from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl.access import access_to
from dmsctl.backup.relay import reachable
from dmsctl.backup.target import controllers_target, folder_of, from_a_host


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        environment, host = self.environment, self.variables["inventory_hostname"]
        target = from_a_host(controllers_target(environment), environment.topology)
        with reachable(target, folder_of(environment), access_to(environment), host, writable=True) as target:
            return self.on_host(
                "backup", step=arguments["step"], id=arguments["id"], host=host, target=json.dumps(target)
            )
