"""Formats, mounts and grows the host's volume."""

from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        return self.directly("volume", **arguments)
