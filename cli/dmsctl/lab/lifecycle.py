"""Bringing an environment's lab up and down."""

from dataclasses import replace
from typing import Any

from dmsctl.access import close_connections
from dmsctl.environment import Environment
from dmsctl.lab import client
from dmsctl.lab.planning import lab_of, layout_changes, refuse_losses, wanted_layout
from dmsctl.playbook import CONTROLLER


def start(environment: Environment) -> None:
    client.start(lab_of(environment))


def converge(environment: Environment, check: bool) -> dict[str, Any]:
    lab = lab_of(environment)
    current, wanted = lab.layout(), wanted_layout(environment, lab)
    refuse_losses(environment, current, wanted)
    running = client.running_guests(lab)
    changes = layout_changes(current, wanted, running)
    has_another_way_out = (current.proxy, current.mirrors) != (wanted.proxy, wanted.mirrors)
    if not check:
        if changes:
            close_connections(environment)  # those to a host that crashed would hang
        client.start(lab)
        # Even with no changes: a run that was killed may have left hosts half-way through booting.
        layout = replace(wanted, environment_id=environment.ensure_id())
        running = client.request(lab, "converge", layout=layout.to_json())
    return {
        "changes": changes
        + [{"host": CONTROLLER, "resource": "the lab's way out", "action": "update"}] * has_another_way_out,
        "has_another_way_out": has_another_way_out,
        "absent": [name for name in environment.topology.hosts if name not in running],
    }


def prune(environment: Environment, check: bool) -> dict[str, Any]:
    lab = lab_of(environment)
    names = [name for name in lab.layout().guests if name not in environment.topology.hosts]
    if names and not check:
        close_connections(environment)
        client.request(lab, "delete", names=names)
    return {"changes": [{"host": name, "resource": "lab host", "action": "delete"} for name in names]}


def clear(environment: Environment, host: str, check: bool) -> dict[str, Any]:
    """Delete all of a host but its volume. The next converge boots it from the image."""
    if host not in (lab := lab_of(environment)).layout().guests:
        return {}
    if not check:
        close_connections(environment)
        client.request(lab, "clear", name=host)
    return {"changes": [{"host": host, "resource": "system disk", "action": "delete"}]}


def destroy(environment: Environment, check: bool) -> dict[str, Any]:
    lab = lab_of(environment)
    names = list(lab.layout().guests)
    if not check:
        close_connections(environment)
        client.remove(lab)
    return {"changes": [{"host": name, "resource": "lab host", "action": "delete"} for name in names]}
