"""Runs the task's module in the host's session. meta/runtime.yml says which modules."""

from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        return self.in_session(self._task.action.rpartition(".")[2], **arguments)
