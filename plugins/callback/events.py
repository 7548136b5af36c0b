"""Tells dmsctl what happens, as JSON lines on the file descriptor in DMSCTL_EVENTS_FD."""

import json
import os
from typing import Any

from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: events
type: aggregate
short_description: Progress for dmsctl
description: dmsctl enables it by itself.
"""

_PASSED_ON = (
    "changes",
    "diff",
    "msg",
    "stderr",
    "exit_code",
    "losses",
    "notices",
    "not_compared",
    "retired",
    "systems",
    "quota",
    "stdout",
    "services",
    "collections",
    "clock",
    "survey",
    "broken",
    "software",
    "unfinalized",
    "disks",
    "site_problems",
)


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "dms.platform.events"
    CALLBACK_NEEDS_ENABLED = True

    def _send(self, event: str, host: Any, task: Any, **details: Any) -> None:
        line = json.dumps({"event": event, "host": host.get_name(), "task": task.name, **details})
        with os.fdopen(int(os.environ["DMSCTL_EVENTS_FD"]), "wb", closefd=False) as events:
            events.write(line.encode() + b"\n")

    def _finish(self, event: str, result: Any) -> None:
        details = {key: result.result[key] for key in _PASSED_ON if key in result.result}
        if failed := [
            item for item in result.result.get("results", []) if item.get("failed") or item.get("unreachable")
        ]:
            details["msg"] = "\n".join(str(item.get("msg")) for item in failed)  # a loop's own message says nothing
        if result.task.action.endswith("debug"):
            details["notices"] = [details.pop("msg", "")]
        self._send(event, result.host, result.task, changed=result.is_changed(), **details)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self._send("start", host, task)

    def v2_runner_on_ok(self, result: Any) -> None:
        self._finish("ok", result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._send("ok", result.host, result.task)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._finish("failed", result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._finish("ok" if result.task.ignore_unreachable is True else "unreachable", result)
