"""Compares the hosts' marks with the file, then provides secrets and releases unless `look_only`."""

from typing import Any

from ansible.utils.display import Display

from ansible_collections.dms.platform.plugins.plugin_utils.action import ControllerAction, Result
from dmsctl.inventory import Inventory
from dmsctl.prepare import prepare, take_stock


class ActionModule(ControllerAction):
    def act(self, arguments: dict[str, Any]) -> Result:
        inventory = Inventory(self.environment)
        survey = {host: self.variables["hostvars"][host]["dms_found"] for host in self.variables["ansible_play_hosts"]}
        if arguments.get("look_only"):
            return take_stock(inventory, survey)
        notices: list[str] = []
        try:
            return {**prepare(inventory, survey, self._task.check_mode, notices.append), "notices": notices}
        finally:
            for notice in notices:
                Display().warning(notice)
