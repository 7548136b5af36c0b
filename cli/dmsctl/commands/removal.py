"""prune and destroy: the commands that lose data, and so say what and ask."""

import os
from collections.abc import Callable, Iterable
from functools import partial

from dmsctl import local_shell, marks
from dmsctl.access import close_connections
from dmsctl.commands.output import confirm, counted, print_json, results
from dmsctl.commands.progress import run_to_the_end
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.holder import Holder
from dmsctl.inventory import Inventory
from dmsctl.lab import lifecycle
from dmsctl.lab.bare import remove_bare_lab
from dmsctl.lab.planning import lab_of
lazy from dmsctl.cloud.lifecycle import destroy as tear_down

_CONFIRMED = ["--extra-vars=dms_confirmed=true"]


def prune(environment: Environment, forget_unreachable: bool, yes: bool, as_json: bool, verbosity: int) -> None:
    options = [f"--extra-vars=dms_forget_unreachable={forget_unreachable}"]
    preview = run_to_the_end(environment, "prune", ["--check", *options], verbosity)
    deletions = [change for change in preview.changes if change["action"] == "delete"]
    changes = []
    if deletions or preview.gathered("retired"):
        confirm([*_described(preview.gathered("losses")), *_listed(deletions)], yes)
        changes = run_to_the_end(environment, "prune", [*_CONFIRMED, *options], verbosity).changes
    _report(changes, "Nothing to prune.", as_json)


def destroy(
    environment: Environment, keep_data: bool, break_lock: bool, yes: bool, as_json: bool, verbosity: int
) -> None:
    if _is_protected(environment):
        raise BadInput(f"{environment.name} is protected.\n  Take `protected: true` out of {environment.file} first.")
    if keep_data and environment.platform.provider != "openstack":
        raise BadInput("--keep-data is only for the openstack provider, so nothing was deleted.")
    changes = remove(environment, partial(confirm, yes=yes), keep_data, break_lock, verbosity)
    _report(changes, "Nothing to destroy.", as_json)


def remove(
    environment: Environment,
    ask: Callable[[Iterable[str]], None],
    keep_data: bool = False,
    break_lock: bool = False,
    verbosity: int = 0,
) -> list[dict[str, str]]:
    changes = []
    if lab_of(environment).path.exists():  # asked first, so that a broken file does not keep a lab alive
        hosts = [change["host"] for change in lifecycle.destroy(environment, check=True)["changes"]]
        ask(f"{host}: the lab host, with all data on it" for host in hosts)
        changes = lifecycle.destroy(environment, check=False)["changes"]
    elif environment.platform.provider == "openstack":
        # No playbook: its inventory needs the secrets, which a killed CI job may have lost.
        holder = Holder.of(os.getpid())
        if doomed := tear_down(environment, True, holder, keep_data)["changes"]:
            ask(_listed(doomed))
        changes = tear_down(environment, False, holder, keep_data, break_lock)["changes"]
    elif environment.platform.provider == "static":
        ask(_described(marks.losses(Inventory(environment).members)))
        changes = run_to_the_end(environment, "destroy", _CONFIRMED, verbosity).changes
    close_connections(environment)
    remove_bare_lab(environment)
    local_shell.forget(environment)
    return changes


def _is_protected(environment: Environment) -> bool:
    try:
        return environment.platform.protected
    except BadInput:
        if b"protected" in environment.file.read_bytes():
            raise
        return False


def _listed(changes: list[dict[str, str]]) -> list[str]:
    return [f"{change['host']}: {change['resource']}" for change in changes if change["action"] == "delete"]


def _described(losses: list[dict[str, str]]) -> list[str]:
    return [f"{loss['host']}: {loss['data']}" for loss in losses]


def _report(changes: list[dict[str, str]], otherwise: str, as_json: bool) -> None:
    if as_json:
        print_json({"changes": changes})
    else:
        results.print(f"Done: {counted(len(changes), 'change')}." if changes else otherwise)
