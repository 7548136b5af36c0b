"""Makes, resizes, prunes or removes the environment's networks, volumes and servers."""

import gc
from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import ControllerAction, Result


class ActionModule(ControllerAction):
    def act(self, arguments: dict[str, Any]) -> Result:
        gc.disable()  # a collection would copy the memory that this worker shares with Ansible, and find nothing
        from dmsctl.cloud import lifecycle  # Ansible loads this file for a lab too, and the SDK is slow to import

        gc.freeze()
        gc.enable()

        run, state = (self.environment, self._task.check_mode, self.holder), arguments["state"]
        if state == "pruned":
            return lifecycle.prune(*run)
        if state == "cleared":
            return lifecycle.clear(*run, self.variables["inventory_hostname"])
        if state == "resized":
            return lifecycle.resize(*run, self.variables["inventory_hostname"])
        if state == "confirmed":
            return lifecycle.confirm_resize(self.environment, self.variables["inventory_hostname"])
        if state == "absent":
            return lifecycle.destroy(*run, keep_data=arguments.get("keep_data", False))
        return lifecycle.converge(*run, self.tell, state == "addresses", arguments.get("may_resize", ()))
