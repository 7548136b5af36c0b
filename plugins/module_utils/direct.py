"""Runs a module without Ansible's own code, which a host would compile anew for each task.

That takes two thirds of a small task's time. It is for the few modules that every host runs many times, whose
actions have built their arguments, and whose messages quote no secret.
"""

from __future__ import annotations

import json
import sys
from typing import Any, NoReturn

request: dict[str, Any] | None = None
"""The arguments and modes, if this process was started by plugin_utils/direct_start.py."""


class DirectModule:
    """As much of AnsibleModule as those modules use."""

    def __init__(self, spec: dict[str, Any], given: dict[str, Any]) -> None:
        self.params, self.check_mode, self._diff = _completed(given["arguments"], spec), given["check"], given["diff"]

    def exit_json(self, **result: Any) -> NoReturn:
        print(f"\n{json.dumps(result)}")
        sys.exit(0)

    def fail_json(self, **result: Any) -> NoReturn:
        self.exit_json(**result, failed=True)


def _completed(given: dict[str, Any], spec: dict[str, Any]) -> dict[str, Any]:
    if unknown := given.keys() - spec.keys():
        raise TypeError(f"Unknown arguments: {', '.join(sorted(unknown))}")
    values = {name: option.get("default") if given.get(name) is None else given[name] for name, option in spec.items()}
    for name, option in spec.items():
        if values[name] is None and option.get("required"):
            raise TypeError(f"Missing argument: {name}")
        if "options" in option:
            values[name] = [_completed(item, option["options"]) for item in values[name]]
    return values
