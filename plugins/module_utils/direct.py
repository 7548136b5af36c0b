"""Runs a module in a host's session, without Ansible's own code, which the host would compile anew for each task."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

request: dict[str, Any] | None = None
"""The arguments and modes, if this process was started by plugin_utils/host_side.py."""

_CONVERSIONS: dict[str, Any] = {"str": str, "int": int}


class DirectModule:
    """As much of AnsibleModule as our modules use."""

    def __init__(self, spec: dict[str, Any], given: dict[str, Any]) -> None:
        self.params, self.check_mode, self._diff = _completed(given["arguments"], spec), given["check"], given["diff"]
        self._secrets = [self.params[name] for name, option in spec.items() if option.get("no_log")]
        self._warnings: list[str] = []

    def warn(self, warning: str) -> None:
        self._warnings.append(self._masked(warning))

    def exit_json(self, **result: Any) -> NoReturn:
        for entry in result.get("not_compared", []):
            entry["cause"] = self._masked(entry["cause"])
        print(f"\n{json.dumps({**result, 'warnings': self._warnings})}")
        sys.exit(0)

    def fail_json(self, msg: str, **result: Any) -> NoReturn:
        self.exit_json(**result, msg=self._masked(msg), failed=True)

    def _masked(self, text: str) -> str:
        for secret in sorted(_texts_in(self._secrets), key=len, reverse=True):  # a server's refusal may quote one
            text = text.replace(secret, "********")
        return text


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif isinstance(value, str) and value:
        yield value


def _completed(given: dict[str, Any], spec: dict[str, Any]) -> dict[str, Any]:
    if unknown := given.keys() - spec.keys():
        raise TypeError(f"Unknown arguments: {', '.join(sorted(unknown))}")
    values = {name: option.get("default") if given.get(name) is None else given[name] for name, option in spec.items()}
    for name, option in spec.items():
        if values[name] is None:
            if option.get("required"):
                raise TypeError(f"Missing argument: {name}")
        elif "options" in option:
            values[name] = [_completed(item, option["options"]) for item in values[name]]
        elif convert := _CONVERSIONS.get(option.get("type", "str")):
            values[name] = convert(values[name])
    return values
