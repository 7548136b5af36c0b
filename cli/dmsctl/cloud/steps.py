"""A change to the cloud, decided first and made later."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dmsctl.cloud.connection import Cloud, in_parallel
from dmsctl.cloud.stock import Stock, survey
from dmsctl.errors import BadInput, Failure
from dmsctl.model.problems import closest

SHARED = "cloud"
"""Stands for the host in a change that belongs to none."""

_PATIENCE = 1800


@dataclass(frozen=True)
class Step:
    host: str
    resource: str
    action: str
    perform: Callable[[], object]
    """Steps that share it are made in one request."""
    needs: Mapping[str, int] = field(default_factory=dict)
    """The quota that it takes."""
    gives_access: bool = False
    """Hosts may be out of reach until it is made."""

    def as_change(self) -> dict[str, str]:
        return {"host": self.host, "resource": self.resource, "action": self.action}


@dataclass(frozen=True)
class Wave:
    """Steps that do not depend on each other, and what to wait for after them."""

    steps: list[Step]
    settle: Callable[[], object] = lambda: None
    meanwhile: Sequence[Wave] = ()
    """These go one after the other, and need not wait for the steps."""

    def perform(self) -> None:
        in_parallel(lambda: perform_all(self.meanwhile), *dict.fromkeys(step.perform for step in self.steps))
        self.settle()


def perform_all(waves: Iterable[Wave]) -> None:
    for wave in waves:
        wave.perform()


def steps_of(waves: Iterable[Wave]) -> list[Step]:
    return [step for wave in waves for step in (*wave.steps, *steps_of(wave.meanwhile))]


def poll(kind: str, waiting: list[str], look: Callable[[], list[str]]) -> None:
    """Look until no host is waiting. Pausing for a tenth of the time so far keeps requests and delay small."""
    started = time.monotonic()
    while waiting:
        if (waited := time.monotonic() - started) > _PATIENCE:
            problem = f"The {kind} of {', '.join(waiting)} is still busy after {_PATIENCE // 60} minutes."
            raise Failure(f"{problem}\n  Ask the cloud's operators why.")
        time.sleep(min(max(waited / 10, 0.5), 10))
        waiting = look()


def wait_for(cloud: Cloud, stock: Stock, kind: str, busy: Callable[[str, Any], bool], *, fresh: bool = False) -> None:
    """Wait until nothing of a kind is busy. One listing covers them all."""

    def look(again: bool = True) -> list[str]:
        if again:
            survey(cloud, stock, [kind])
        return [key for key, resource in stock.every(kind) if busy(key, resource)]

    poll(kind, look(again=not fresh), look)


def choose(setting: str, wanted: str, choices: Iterable[Any]) -> Any:
    """Return the one resource with this name or ID."""
    choices = list(choices)
    found = [choice for choice in choices if wanted in (choice.name, choice.get("id"))]
    if len(found) > 1:
        ids = ", ".join(choice.id for choice in found)
        raise BadInput(f"{setting} is {wanted!r}, and the cloud has several of that name.\n  Give one ID: {ids}.")
    if not found:
        nearest = ", ".join(closest(wanted, {choice.name for choice in choices if choice.name}))
        raise BadInput(
            f"{setting} is {wanted!r}, which the cloud does not have.\n  The nearest are: {nearest or 'none'}."
        )
    return found[0]
