"""Making sure, before anything changes, that the hosts will get all of a backup."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import Piece, read_through
from ansible_collections.dms.platform.plugins.module_utils.backup.restic import Repository
from ansible_collections.dms.platform.plugins.module_utils.process import Refusal
from dmsctl.backup.plan import Plan
from dmsctl.errors import Failure

_WORTH_A_DOWNLOAD = 64 << 20


def _pieces(plan: Plan) -> list[tuple[str, Piece]]:
    return [(store, piece) for store, record in plan.records.items() for piece in record["pieces"].values()]


def check(repository: Repository, plan: Plan) -> None:
    """From a server, large pieces are left to the hosts, which read them before they replace live data."""

    def read(store: str, piece: Piece) -> None:
        try:
            read_through(repository, piece)
        except Refusal as refusal:
            advice = "Nothing was changed. dmsctl backup --list shows the others."
            raise Failure(f"The backup of {store} is damaged or cannot be read. {refusal}\n  {advice}") from None

    due = [(store, piece) for store, piece in _pieces(plan) if plan.folder or piece["bytes"] <= _WORTH_A_DOWNLOAD]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda found: read(*found), due))
    plan.is_checked = len(due) == len(_pieces(plan))


def copy_here(repository: Repository, plan: Plan, folder: Path) -> None:
    """For a lab, which reaches no server. Copying checks all that it reads."""
    variables = {**repository.variables, "RESTIC_REPOSITORY": str(folder)}
    variables |= {f"RESTIC_FROM_{name}": repository.variables[f"RESTIC_{name}"] for name in ("REPOSITORY", "PASSWORD")}
    copy = Repository(f"{repository.name} or its copy in {folder}", repository.command, variables)
    if not (folder / "config").exists():
        copy("init", "--copy-chunker-params")
    copy("copy", "--quiet", *(piece["id"] for _, piece in _pieces(plan)))
    trees = {found["id"]: found["tree"] for found in json.loads(repository("snapshots", "--json"))}
    copies = {found["tree"]: found["id"] for found in json.loads(copy("snapshots", "--json"))}
    for _, piece in _pieces(plan):
        piece["id"] = copies[trees[piece["id"]]]
    plan.folder = str(folder)
