"""Asks a host which of its stores have data."""

from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl.backup.stores import described


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        topology = self.environment.topology
        return self.on_host("stores", stores=described(topology, topology.hosts[self.variables["inventory_hostname"]]))
