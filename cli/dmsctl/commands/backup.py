"""backup, and restic."""

import subprocess
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from rich.table import Table

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import (
    FORMAT,
    Backup,
    Record,
    backups_in,
    expire,
    id_at,
)
from ansible_collections.dms.platform.plugins.module_utils.backup.restic import Repository
from dmsctl.backup.target import backups_if_any, controllers_target, folder_of, on_the_controller, section_of
from dmsctl.clock import in_utc
from dmsctl.commands.output import length_of_time, print_json, results
from dmsctl.commands.progress import run_with_progress
from dmsctl.environment import Environment
from dmsctl.errors import Failure, NotBuilt
from dmsctl.model.values import format_size
from dmsctl.playbook import unlocking_on_failure
from dmsctl.process import run
from dmsctl.secrets.store import SecretStore


def make_backup(environment: Environment, verbosity: int) -> tuple[Backup, list[str]]:
    """Return it, and the IDs of those that have expired."""
    section, started = section_of(environment), time.time()
    if not (environment.topology.backup_leader and SecretStore(environment).read().get("ca/certificate")):
        raise NotBuilt("back up", environment.handle)
    with unlocking_on_failure(environment):
        arguments = [f"--extra-vars=dms_backup={id_at(started)}"]
        run_with_progress(environment, "backup", arguments, verbosity).raise_for_failures()
    if folder := folder_of(environment):
        run("sync", "--file-system", folder)  # the files are on the disk already, but not their names
    with on_the_controller(environment, controllers_target(environment)) as repository:
        backups = _own(repository, environment)
        made = next((backup for backup in backups if backup.id == id_at(started) and not backup.lacks), None)
        if not made:
            raise Failure(f"The hosts have saved their data, but {repository.name} does not have all of it.")
        return made, [] if section.append_only else expire(repository, backups, section.keep)


def back_up(environment: Environment, as_json: bool, verbosity: int) -> None:
    started = time.time()
    made, expired = make_backup(environment, verbosity)
    if as_json:
        print_json({**_described(made), "expired": expired, "seconds": round(time.time() - started)})
        return
    table = Table("Store", "Size", box=None, pad_edge=False)
    for store, size in _described(made)["stores"].items():
        table.add_row(store, format_size(size))
    results.print(table)
    print_left_out("Left out:", left_out(made.records.values()))
    took = length_of_time(time.time() - started)
    results.print(f"Backup {made.id} is whole. It sent {format_size(made.sent)} in {took}.", style="bold")
    _print_expired(expired)


def list_backups(environment: Environment, as_json: bool) -> None:
    with on_the_controller(environment, controllers_target(environment), "--no-lock") as repository:
        backups = backups_if_any(repository)
    rows = [_described(backup) for backup in backups]
    if as_json:
        print_json({"backups": rows})
        return
    table = Table("Backup", "Of", "Age", "Size", "Sent", "Left out", "", box=None, pad_edge=False)
    for backup, row in zip(backups, rows, strict=True):
        sizes = (row["bytes"], backup.sent, sum(row["left_out"].values()))
        state = "by a newer dmsctl" if backup.format > FORMAT else backup.lacks and f"lacks {', '.join(backup.lacks)}"
        age = length_of_time(time.time() - backup.time) if backup.records else ""
        table.add_row(backup.id, row["environment"], age, *map(format_size, sizes), state or "whole")
    results.print(table if rows else f"There is no backup in {repository.name}.", soft_wrap=False)


def let_expire(environment: Environment, as_json: bool) -> None:
    with on_the_controller(environment, controllers_target(environment, own_login=True)) as repository:
        repository.reach("unlock")
        expired = expire(repository, _own(repository, environment), section_of(environment).keep)
        repository("prune", "--quiet", "--retry-lock=10m")  # what failed runs have left
    if as_json:
        print_json({"expired": expired})
    else:
        _print_expired(expired or ["none"])


def restic(environment: Environment, arguments: list[str]) -> int:
    with on_the_controller(environment, controllers_target(environment, own_login=True)) as repository:
        return subprocess.run([*repository.command, *arguments], env=repository.variables).returncode


def _own(repository: Repository, environment: Environment) -> list[Backup]:
    return [backup for backup in backups_in(repository) if backup.environment == environment.id]


def left_out(records: Iterable[Record]) -> dict[str, int]:
    return dict(sum((Counter(record["left_out"]) for record in records), Counter[str]()))


def _described(backup: Backup) -> dict[str, Any]:
    sizes = {store: record["bytes"] for store, record in backup.records.items()}
    return {
        "id": backup.id,
        "environment": backup.manifest.get("name", backup.environment[:12]),
        "time": in_utc(backup.time) if backup.records else None,
        "format": backup.format,
        "whole": not backup.lacks,
        "lacks": backup.lacks,
        "bytes": sum(sizes.values()),
        "sent": backup.sent,
        "stores": dict(sorted(sizes.items())),
        "left_out": left_out(backup.records.values()),
    }


def print_left_out(title: str, sizes: dict[str, int]) -> None:
    results.print(title if sizes else f"{title} nothing.")
    for what, size in sizes.items():
        results.print(f"  {size:>15,} bytes  {what}")


def _print_expired(ids: list[str]) -> None:
    if ids:
        results.print(f"Expired: {', '.join(ids)}.")
