"""The host's half of the restore action."""

from __future__ import annotations

import fcntl
import json
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from ..module_utils import systemd
from ..module_utils.backup import progress, state
from ..module_utils.backup.catalog import read_through
from ..module_utils.backup.kinds import KINDS
from ..module_utils.backup.restic import Repository, opened
from ..module_utils.backup.store import Store
from ..module_utils.host import Host, execute
from ..module_utils.paths import DATA_ROOT, RESTORING
from ..module_utils.process import Refusal, run, stop_with_the_caller

DOCUMENTATION = """
module: restore
short_description: Take one step of a restore
description: A store that an interrupted run has restored is left as it is.
"""

_ARGUMENTS = {"step": {"required": True}, "order": {"required": True, "no_log": True}}

Order = dict[str, Any]
Step = Callable[[Host, Order], Any]


def _repository(order: Order) -> AbstractContextManager[Repository]:
    # With no lock, nothing at all is written to the repository.
    return opened([order["restic"]], order["target"], "--no-lock", "--no-cache")


def _due(order: Order) -> list[Store]:
    under_way = progress.read()
    done = under_way["done"] if under_way and under_way["backup"] == order["backup"] else []
    return [Store(**fields) for fields in order["stores"] if fields["name"] not in done]


def check(host: Host, order: Order) -> None:
    ours = (progress.read() or {}).get("stores", [])
    live = [store for store in _due(order) if store.is_present()]
    if unexpected := [store.name for store in live if store.name not in (*ours, *order["replaces"])]:
        # Its volume was not mounted when the hosts were first asked.
        raise Refusal(
            f"It has data of {', '.join(unexpected)}, which is left as it is.\n  Run this again, to be asked."
        )
    if not order["is_checked"] and order["replaces"]:
        with _repository(order) as repository:
            for piece in (piece for store in _due(order) for piece in order["records"][store.name]["pieces"].values()):
                read_through(repository, piece)


def begin(host: Host, order: Order) -> None:
    progress.begin(order["backup"], [store["name"] for store in order["stores"]], order["old_namespace"])
    _stop(host, ["dms-backup"])
    if state.TURN.exists():
        with state.TURN.open() as turn:  # a backup on demand must not go on into stores that are half restored
            fcntl.flock(turn, fcntl.LOCK_EX)
    for store in order["continued"]:
        state.note_continued(store)
    _stop(host, order["stop"])
    for folder in (DATA_ROOT / name for name in order["renewed"]):
        if folder.exists() and host.change(folder, "delete"):
            shutil.rmtree(folder)


def _stop(host: Host, units: list[str]) -> None:
    if running := [unit for unit, found in systemd.states(units).items() if found["ActiveState"] != "inactive"]:
        host.changes += ({"resource": unit, "action": "stop"} for unit in running)
        run("systemctl", "stop", *running)


def put_back(host: Host, order: Order) -> dict[str, Any]:
    notices = []
    with _repository(order) as repository:
        for store in _due(order):
            host.change(store.name, "restore")
            KINDS[store.kind].restore(repository, order["records"][store.name], store)
            notices += store.notices[:20]
            progress.note_done(store.name)
            shutil.rmtree(RESTORING / store.name, ignore_errors=True)
    return {"notices": notices}


def restore(host: Host) -> dict[str, Any] | None:
    stop_with_the_caller()
    steps: dict[str, Step] = {"check": check, "begin": begin, "end": lambda *_: progress.end()}
    return None if host.check else steps.get(host.params["step"], put_back)(host, json.loads(host.params["order"]))


if __name__ == "__main__":
    execute(restore, _ARGUMENTS)
