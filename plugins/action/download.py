"""Fetches the archives that the environment has not used before."""

from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import ControllerAction, Result
from dmsctl.prepare import download_first


class ActionModule(ControllerAction):
    def act(self, arguments: dict[str, Any]) -> Result:
        return {"changes": download_first(self.environment)}
