"""Boots, prunes or removes the environment's lab."""

from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import ControllerAction, Result
from dmsctl.lab import lifecycle

_STATES = {"running": lifecycle.converge, "pruned": lifecycle.prune, "absent": lifecycle.destroy}


class ActionModule(ControllerAction):
    def act(self, arguments: dict[str, Any]) -> Result:
        if arguments["state"] == "cleared":
            return lifecycle.clear(self.environment, self.variables["inventory_hostname"], self._task.check_mode)
        return _STATES[arguments["state"]](self.environment, self._task.check_mode)
