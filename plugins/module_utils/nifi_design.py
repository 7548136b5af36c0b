"""From a role's short description of a flow to what NiFi should show for it."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

from .nifi import MARK, Entity

_FOR_EVER = 2**31 - 1
_GRID = (480, 240)


def position(step: Entity) -> dict[str, int]:
    return {axis: cell * size for axis, cell, size in zip("xy", step["at"], _GRID, strict=True)}


def properties(wanted: Mapping[str, Any], found: Entity) -> dict[str, str | None]:
    """Return every property's value. Ours go by the names that the UI shows, which outlast NiFi's versions."""
    descriptors = found["descriptors"]
    names = {descriptor["displayName"]: name for name, descriptor in descriptors.items()}
    usual = {name: descriptor.get("defaultValue") for name, descriptor in descriptors.items()}
    return {**usual, **{names.get(name, name): str(value) for name, value in wanted.items()}}


def configuration(step: Entity, found: Entity, secrets: Mapping[str, str]) -> Entity:
    """Return a processor's configuration without its secrets, of which NiFi shows only that they are set."""
    retry, own = step.get("retry", {}), step.get("secrets", [])
    digest = hashlib.sha256("\n".join(secrets[name] for name in own).encode()).hexdigest()[:16]
    values = properties(step["properties"], found["config"])
    return {
        "comments": f"{MARK} Its secrets have the digest {digest}." if own else MARK,
        "properties": {name: value for name, value in values.items() if name not in own},
        "schedulingStrategy": "TIMER_DRIVEN",
        "schedulingPeriod": step.get("every", "0 sec"),
        "concurrentlySchedulableTaskCount": step.get("tasks", 1),
        "runDurationMillis": 0,
        "yieldDuration": "1 sec",
        "autoTerminatedRelationships": [
            relationship["name"]
            for relationship in found["relationships"]
            if relationship["name"] not in step.get("then", {})
        ],
        "retriedRelationships": retry.get("relationships", []),
        "retryCount": _FOR_EVER,
        "backoffMechanism": "PENALIZE_FLOWFILE",  # the others in the queue go on
        "penaltyDuration": retry.get("first", "30 sec"),
        "maxBackoffPeriod": retry.get("longest", "10 mins"),
    }


def connection(step: Entity, relationship: str) -> Entity:
    return {
        "selectedRelationships": [relationship],
        "flowFileExpiration": "0 sec",
        "backPressureObjectThreshold": step.get("queue", 100_000),
        "backPressureDataSizeThreshold": "1 GB",
        "prioritizers": ["org.apache.nifi.prioritizer.FirstInFirstOutPrioritizer"],
    }
