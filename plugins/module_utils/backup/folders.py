"""Stores that are folders of a program which survives a power cut."""

from __future__ import annotations

import shutil
from pathlib import Path

from .. import systemd
from ..paths import DATA_ROOT, RESTORING
from ..process import Refusal, run
from .catalog import Record, Saving
from .restic import Repository
from .store import Store, stage

PIECE = "folders"

_LONGEST_PAUSE = 600  # seconds


def save(saving: Saving, store: Store) -> None:
    with stage() as copy:
        _copy_at_one_moment(store, copy)
        saving.folder(PIECE, copy, "--force")  # a file that is written through memory may keep its date


def _copy_at_one_moment(store: Store, copy: Path) -> None:
    """XFS shares the blocks, so the pause is short. systemd ends it even if we are killed."""
    require(store)
    running = " ".join(unit for unit, state in systemd.states(store.units).items() if state["ActiveState"] == "active")
    pause = [f"ExecStartPre=systemctl freeze {running}", f"ExecStopPost=systemctl thaw {running}"] if running else []
    settings = (*pause, f"RuntimeMaxSec={_LONGEST_PAUSE}", f"WorkingDirectory={DATA_ROOT}")
    run(
        *("systemd-run", "--wait", "--pipe", "--collect", "--quiet", *(f"--property={line}" for line in settings)),
        *("cp", "--archive", "--reflink=auto", "--parents", *store.folders, copy),
    )


def require(store: Store) -> None:
    for folder in (DATA_ROOT / name for name in store.folders):
        if not folder.is_dir():
            raise Refusal(f"There is no {folder}. Apply the file, or restore it.")


def restore(repository: Repository, record: Record, store: Store) -> None:
    """restic works on the live folders, so that it fetches only what differs, but under another name meanwhile."""
    draft = draft_of(store)
    for name in store.folders:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        if (DATA_ROOT / name).exists():
            shutil.rmtree(draft / name, ignore_errors=True)
            (DATA_ROOT / name).rename(draft / name)
    repository("restore", "--quiet", "--delete", f"--target={draft}", record["pieces"][PIECE]["id"])
    put_in_place(store)


def draft_of(store: Store) -> Path:
    return RESTORING / store.name


def put_in_place(store: Store) -> None:
    """They have the account numbers of the host that they came from. The service's role gives them this host's."""
    run("sync", "--file-system", RESTORING)
    for name in store.folders:
        (DATA_ROOT / name).parent.mkdir(mode=0o700, exist_ok=True)
        shutil.rmtree(DATA_ROOT / name, ignore_errors=True)
        (draft_of(store) / name).rename(DATA_ROOT / name)
