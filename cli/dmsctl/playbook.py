"""Running one of the collection's playbooks, and following what it does."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from dmsctl import ansible_process
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure

CONTROLLER = "controller"
"""Stands for the host in a change to the environment's folder."""

Event = dict[str, Any]
"""One line from plugins/callback/events.py, with the `time` at which it came."""


@dataclass
class Outcome:
    events: list[Event] = field(default_factory=list)

    @property
    def changes(self) -> list[dict[str, str]]:
        return [change for event in self.events for change in changes_in(event)]

    @property
    def failures(self) -> list[Event]:
        return [event for event in self.events if event["event"] in ("failed", "unreachable")]

    def gathered(self, key: str) -> list[Any]:
        return [item for event in self.events for item in event.get(key, [])]

    def raise_for_failures(self) -> None:
        hosts_by_message: dict[tuple[str, str], list[str]] = {}
        for event in self.failures:
            hosts_by_message.setdefault((event["task"], cause_of(event)), []).append(event["host"])
        if hosts_by_message:
            kind = BadInput if all(event.get("exit_code") == BadInput.exit_code for event in self.failures) else Failure
            messages = (
                cause if kind is BadInput else f"{', '.join(sorted(hosts))}: {task}: {cause}"
                for (task, cause), hosts in hosts_by_message.items()
            )
            raise kind("\n".join(messages))


def changes_in(event: Event) -> list[dict[str, str]]:
    # A builtin task does not list its changes, so its name stands for them.
    listed = event.get("changes") or ([{"resource": event["task"], "action": "run"}] if event.get("changed") else [])
    return [{"host": event["host"], **change} for change in listed]


def cause_of(event: Event) -> str:
    cause = "\n".join(filter(None, (event.get("msg"), event.get("stderr"), event.get("stdout")))).strip()
    cause = cause.removeprefix("Task failed: ").replace("\r", "")
    if "Host key verification failed" in cause:
        cause += "\n  Compare the host's key with its console, and add it to known_hosts in the environment's folder."
    return cause


def run_playbook(
    environment: Environment,
    name: str,
    arguments: Sequence[str] = (),
    verbosity: int = 0,
    watch: Callable[[Event], None] = lambda event: None,
) -> Outcome:
    environment.id  # noqa: B018 (a bad ID is bad input, and should not be left to Ansible to report)
    outcome = Outcome()

    def note(event: Event) -> None:
        outcome.events.append({**event, "time": time.time()})
        watch(outcome.events[-1])

    words = ["--inventory", str(environment.folder.resolve()), f"dms.platform.{name}", *arguments]
    if (ending := ansible_process.take(verbosity).run(words, note)) and not outcome.failures:
        raise Failure(ending)
    return outcome


@contextmanager
def unlocking_on_failure(environment: Environment, selected: Sequence[str] = ()) -> Iterator[None]:
    """A playbook that fails does not reach its last play, and colleagues should not wait for the lock to expire."""
    try:
        yield
    except Failure, KeyboardInterrupt:
        with suppress(Failure):
            run_playbook(environment, "unlock", selected)
        raise
