"""Makes, prunes or removes the environment's networks, volumes and servers."""

from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import ControllerAction, Result


class ActionModule(ControllerAction):
    def act(self, arguments: dict[str, Any]) -> Result:
        from dmsctl.cloud import lifecycle  # Ansible loads this file for a lab too, and the SDK takes a second

        run, state = (self.environment, self._task.check_mode, self.holder), arguments["state"]
        if state == "pruned":
            return lifecycle.prune(*run)
        if state == "absent":
            return lifecycle.destroy(*run, keep_data=arguments.get("keep_data", False))
        return lifecycle.converge(*run, self.tell, addresses_only=state == "addresses")
