"""prune and destroy: the commands that lose data, and so say what and ask."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from dmsctl import local_shell, marks
from dmsctl.access import close_connections
from dmsctl.commands.output import counted, messages, print_json, results
from dmsctl.commands.progress import run_with_progress
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.inventory import Inventory
from dmsctl.lab import lifecycle
from dmsctl.lab.planning import lab_of
from dmsctl.playbook import Outcome, run_playbook

_CONFIRMED = ["--extra-vars=dms_confirmed=true"]


def prune(environment: Environment, yes: bool, as_json: bool, verbosity: int) -> None:
    preview = _run(environment, "prune", ["--check"], verbosity)
    deletions = [change for change in preview.changes if change["action"] == "delete"]
    changes = []
    if deletions or preview.gathered("retired"):
        others = [f"{change['host']}: {change['resource']}" for change in deletions]
        _confirm([*_described(preview.gathered("losses")), *others], yes)
        try:
            changes = _run(environment, "prune", _CONFIRMED, verbosity).changes
        except Failure:
            with suppress(Failure):
                run_playbook(environment, "unlock")
            raise
    _report(changes, "Nothing to prune.", as_json)


def destroy(environment: Environment, yes: bool, as_json: bool, verbosity: int) -> None:
    changes = []
    if lab_of(environment).path.exists():  # asked first, so that a broken file does not keep a lab alive
        hosts = [change["host"] for change in lifecycle.destroy(environment, check=True)["changes"]]
        _confirm((f"{host}: the lab host, with all data on it" for host in hosts), yes)
        changes = lifecycle.destroy(environment, check=False)["changes"]
    elif environment.platform.provider != "lab":
        _confirm(_described(marks.losses(Inventory(environment).members)), yes)
        changes = _run(environment, "destroy", _CONFIRMED, verbosity).changes
        close_connections(environment)
    local_shell.forget(environment)
    _report(changes, "Nothing to destroy.", as_json)


def _run(environment: Environment, playbook: str, arguments: list[str], verbosity: int) -> Outcome:
    outcome = run_with_progress(environment, playbook, arguments, verbosity, list_changes="--check" not in arguments)
    outcome.raise_for_failures()
    return outcome


def _described(losses: list[dict[str, str]]) -> list[str]:
    return [f"{loss['host']}: {loss['data']}" for loss in losses]


def _confirm(losses: Iterable[str], yes: bool) -> None:
    messages.print("This deletes for good:", style="bold")
    for loss in losses:
        messages.print(f"  {loss}")
    if yes:
        return
    messages.print("Go on? [y/N] ", end="")
    if not (answer := sys.stdin.readline()):
        raise BadInput("\nThere is nobody to answer, so nothing was deleted.\n  A script passes --yes.")
    if answer.strip().lower() not in ("y", "yes"):
        raise Failure("Nothing was deleted.")


def _report(changes: list[dict[str, str]], otherwise: str, as_json: bool) -> None:
    if as_json:
        print_json({"changes": changes})
    else:
        results.print(f"Done: {counted(len(changes), 'change')}." if changes else otherwise)
