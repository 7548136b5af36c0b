"""A host's units through a restart or a reboot that no change of files asks for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..module_utils import probes, settling, systemd
from ..module_utils.host import Host, execute
from ..module_utils.process import run

DOCUMENTATION = """
module: downtime
short_description: Restart units in turn, or look at them before and after the host is away
description: It returns when the units are ready, and their cluster is as well as it was.
options:
  step: {description: What to do., choices: [restart, before, after], required: true}
  units: {description: "By unit, in the order in which they start: its probe.", type: dict, required: true}
  strains: {description: "For after: what before returned.", type: dict}
  resumed: {description: "For before: an earlier run took the host away, so all must be well after.", type: bool}
  namenodes: {description: Their HTTPS addresses., type: list, elements: str}
  timeout: {description: Seconds to wait for each., type: int, required: true}
"""

_ARGUMENTS = {
    "step": {"choices": ["restart", "before", "after"], "required": True},
    "units": {"type": "dict", "required": True},
    "strains": {"type": "dict"},
    "resumed": {"type": "bool"},
    "namenodes": {"type": "list", "elements": "str"},
    "timeout": {"type": "int", "required": True},
}


def _gate(host: Host, name: str) -> tuple[str, dict[str, Any], list[str], int]:
    return name, host.params["units"][name]["probe"], host.params["namenodes"], host.params["timeout"]


def _wait_until_ready(host: Host, name: str, state: dict[str, str]) -> None:
    probes.wait_until_ready(name, host.params["units"][name]["probe"], state, host.params["timeout"])


def restart(host: Host) -> None:
    for name in host.params["units"]:
        if host.change(name, "restart"):
            strain = settling.before_downtime(*_gate(host, name))
            _wait_until_ready(host, name, systemd.control("restart", name))
            settling.after_downtime(*_gate(host, name), strain)


def before(host: Host) -> dict[str, Any]:
    states = systemd.states(host.params["units"])
    if host.params["resumed"]:
        installed = (name for name, state in states.items() if state["LoadState"] == "loaded")
        return {"strains": dict.fromkeys(installed)}
    running = [name for name, state in states.items() if state["ActiveState"] == "active"]
    return {"strains": {} if host.check else {name: settling.before_downtime(*_gate(host, name)) for name in running}}


def after(host: Host) -> None:
    if strains := host.params["strains"]:
        run("systemctl", "is-system-running", "--wait", check=False, timeout=host.params["timeout"])
    for name in strains:
        _wait_until_ready(host, name, systemd.states([name])[name])
    for name, strain in strains.items():
        settling.after_downtime(*_gate(host, name), strain)


_STEPS: dict[str, Callable[[Host], dict[str, Any] | None]] = {"restart": restart, "before": before, "after": after}

if __name__ == "__main__":
    execute(lambda host: _STEPS[host.params["step"]](host), _ARGUMENTS)
