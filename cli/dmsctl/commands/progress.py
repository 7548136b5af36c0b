"""A playbook's run as the operator sees it."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext

from rich.progress import Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.text import Text

from dmsctl.commands.output import messages, notify
from dmsctl.environment import Environment
from dmsctl.playbook import CONTROLLER, Event, Outcome, changes_in, run_playbook, unlocking_on_failure

_NAMED_CHANGES = 2


def run_to_the_end(environment: Environment, playbook: str, arguments: Sequence[str], verbosity: int) -> Outcome:
    """Raise its failures, and leave no lock behind."""
    checking = "--check" in arguments
    limit = [argument for argument in arguments if argument.startswith("--limit=")]
    with nullcontext() if checking else unlocking_on_failure(environment, limit):
        outcome = run_with_progress(environment, playbook, arguments, verbosity, list_changes=not checking)
        outcome.raise_for_failures()
    return outcome


def run_with_progress(
    environment: Environment,
    playbook: str,
    arguments: Sequence[str],
    verbosity: int,
    list_changes: bool = True,
) -> Outcome:
    width = max(len(CONTROLLER), *map(len, environment.topology.hosts))
    running: dict[str, TaskID] = {}
    progress = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        TimeElapsedColumn(),
        console=messages,
        transient=True,
        refresh_per_second=4,
        disable=bool(verbosity) or not messages.is_terminal,
    )

    def watch(event: Event) -> None:
        if event["event"] == "progress":
            messages.print(f"  {event['host']:{width}}  {event['msg']}", style="dim")
            return
        if event["host"] in running:
            progress.remove_task(running.pop(event["host"]))
        if event["event"] == "start":
            running[event["host"]] = progress.add_task(f"{event['host']:{width}}  {event['task']}")
        for notice in event.get("notices", []):
            notify(notice)
        if list_changes and event["event"] == "ok" and (changes := changes_in(event)):
            hosts = {change["host"] for change in changes}
            host = hosts.pop() if len(hosts) == 1 else CONTROLLER
            messages.print(
                Text.assemble(("✓ ", "green"), f"{host:{width}}  {event['task']}", (_summary(changes), "dim"))
            )

    with progress:
        return run_playbook(environment, playbook, arguments, verbosity, watch)


def _summary(changes: list[dict[str, str]]) -> str:
    if changes[0]["action"] == "run":
        return ""
    if len(changes) <= _NAMED_CHANGES:
        return ": " + ", ".join(f"{change['action']} {change['resource']}" for change in changes)
    return ": " + ", ".join(f"{action} {count}" for action, count in Counter(c["action"] for c in changes).items())
