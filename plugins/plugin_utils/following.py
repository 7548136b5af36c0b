"""An action for work that goes on by itself on a host, and may take hours."""

import json
import os
import time
from typing import Any

from ansible.utils.display import Display

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result

_LONGEST_PAUSE = 30  # seconds


class Following(Action):
    """Calls the module of its name until that reports no more `progress`.

    After `timeout` seconds, it fails with what the module gave as `overdue`.
    """

    def act(self, arguments: dict[str, Any]) -> Result:
        module, timeout = self._task.action.rpartition(".")[2], float(arguments.pop("timeout", "inf"))
        started, told = time.monotonic(), None
        first = result = self.on_host(module, **arguments)
        while progress := result.get("progress"):
            if (waited := time.monotonic() - started) > timeout:
                return {"failed": True, "msg": result["overdue"]}
            if progress != told:
                self._tell_progress(told := progress)
            time.sleep(min(1 + waited / 20, _LONGEST_PAUSE))
            result = self.on_host(module, **arguments)
        return {**result, "changes": first.get("changes", [])}

    def _tell_progress(self, text: str) -> None:
        """A callback hears of a task only when it has ended."""
        host = self.variables["inventory_hostname"]
        if descriptor := os.environ.get("DMSCTL_EVENTS_FD"):
            os.write(int(descriptor), json.dumps({"event": "progress", "host": host, "msg": text}).encode() + b"\n")
        else:
            Display().display(f"{host}: {text}")
