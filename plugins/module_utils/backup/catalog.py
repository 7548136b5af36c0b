"""What a repository holds. docs/backup.md describes the format.

A piece is one restic snapshot. When all of a store's are saved, one more has its record in a tag. A backup is whole
when each store that its manifest lists has a record.
"""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypedDict
from urllib.parse import quote, unquote

from ..process import Refusal
from .restic import Repository

FORMAT = 1
MANIFEST = "environment"
"""The store with the environment's folder. Its record describes the platform."""
ID_FORMAT = "%Y-%m-%dT%H%M%SZ"

Record = dict[str, Any]


class Piece(TypedDict):
    id: str
    bytes: int


@dataclass
class Backup:
    id: str
    environment: str
    format: int
    records: dict[str, Record] = field(default_factory=dict)
    """By store, each with its `pieces`, `time`, `bytes` and `left_out`."""
    snapshots: list[str] = field(default_factory=list)
    sent: int = 0

    @property
    def manifest(self) -> Record:
        return self.records.get(MANIFEST, {})

    @property
    def lacks(self) -> list[str]:
        return [store for store in self.manifest.get("stores", [MANIFEST]) if store not in self.records]

    @property
    def time(self) -> float:
        return float(min((record["time"] for record in self.records.values()), default=0))


def id_at(moment: float) -> str:
    return time.strftime(ID_FORMAT, time.gmtime(moment))


def backups_in(repository: Repository) -> list[Backup]:
    """Return them oldest first. Snapshots that others made in the repository are none of ours."""
    snapshots = json.loads(repository("snapshots", "--json", "--no-lock"))
    backups: dict[tuple[str, str], Backup] = {}
    # `restic copy` gives new IDs, and notes the old ones.
    present = {id: found for found in snapshots for id in (found["id"], found.get("original"))}
    for snapshot in snapshots:
        tags = dict(tag.split("=", 1) for tag in snapshot.get("tags", []) if "=" in tag)
        if "dmsctl" not in tags:
            continue
        key = tags["backup"], tags["environment"]
        backup = backups.setdefault(key, Backup(*key, int(tags["dmsctl"])))
        backup.snapshots.append(snapshot["id"])
        backup.sent += snapshot["summary"]["data_added_packed"]
        if "record" in tags and backup.format <= FORMAT:
            record = json.loads(unquote(tags["record"]))
            if {*record["pieces"].values()} <= present.keys():
                backup.records[tags["store"]] = _with_sizes(record, present)
    return [backups[key] for key in sorted(backups)]


def _with_sizes(record: Record, snapshots: Record) -> Record:
    found = {name: snapshots[id] for name, id in record["pieces"].items()}
    pieces = {name: Piece(id=of["id"], bytes=of["summary"]["total_bytes_processed"]) for name, of in found.items()}
    return {"bytes": sum(piece["bytes"] for piece in pieces.values()), **record, "pieces": pieces}


def newest_record(backups: list[Backup], store: str) -> Record | None:
    return next((backup.records[store] for backup in reversed(backups) if store in backup.records), None)


def expiring(backups: list[Backup], keep: int) -> list[str]:
    """Return the snapshots that go if that many whole backups stay, and all that came after the oldest of them."""
    whole = [backup for backup in backups if not backup.lacks][-keep:]
    staying = [backup for backup in backups if not whole or backup.id >= whole[0].id]
    needed = {id for backup in staying for id in backup.snapshots}
    needed |= {
        piece["id"] for kept in staying for record in kept.records.values() for piece in record["pieces"].values()
    }
    return [id for backup in backups for id in backup.snapshots if id not in needed]


def expire(repository: Repository, backups: list[Backup], keep: int) -> list[str]:
    """Return the IDs of the backups that went. They must all be of one environment."""
    if any(backup.format > FORMAT for backup in backups):
        raise Refusal(f"A newer dmsctl has written to {repository.name}, so nothing expires.\n  Upgrade dmsctl.")
    if going := {*expiring(backups, keep)}:
        repository("forget", "--quiet", "--prune", "--retry-lock=10m", *going)
    return [backup.id for backup in backups if backup.records and going.intersection(backup.snapshots)]


def read_through(repository: Repository, piece: Piece) -> None:
    """restic checks all that it reads. Unlike `restic check`, this does not mind damage to other backups."""
    with repository.running("dump", piece["id"], "/", stdout=subprocess.DEVNULL):
        pass


class Saving:
    """One store on its way into a backup."""

    def __init__(self, repository: Repository, environment: str, backup: str, store: str, before: Record | None):
        self.repository, self.before = repository, before
        self._tags = {"dmsctl": FORMAT, "environment": environment, "backup": backup, "store": store}
        self.pieces: dict[str, str] = {}
        self.record: Record = {"time": time.time(), "left_out": {}, "pieces": self.pieces}

    def folder(self, piece: str, folder: Path, *options: str) -> None:
        earlier = self.before and self.before["pieces"].get(piece)
        parent = [f"--parent={earlier['id']}"] if earlier and "--force" not in options else []
        self._note(piece, self.repository(*self._command(piece), *parent, *options, ".", cwd=folder))

    def output(self, piece: str, *program: str) -> None:
        source = ("--force", f"--stdin-filename={piece}", "--stdin-from-command", "--", *program)
        self._note(piece, self.repository(*self._command(piece), *source))

    @contextmanager
    def stream(self, piece: str) -> Iterator[IO[bytes]]:
        command = (*self._command(piece), "--force", f"--stdin-filename={piece}", "--stdin")
        with self.repository.running(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as restic:
            assert restic.stdin
            yield restic.stdin
            summary = restic.communicate()[0].decode()
        self._note(piece, summary)

    def finish(self) -> None:
        """On no piece of data, since restic keeps a snapshot of which it could read only a part."""
        self._tags["record"] = quote(json.dumps(self.record))
        self.output("record", "echo", "The record is in a tag.")

    def _command(self, piece: str) -> list[str]:
        tags = (f"--tag={name}={value}" for name, value in {**self._tags, "piece": piece}.items())
        return ["backup", "--json", "--quiet", "--no-scan", "--retry-lock=6h", *tags]

    def _note(self, piece: str, summary: str) -> None:
        self.pieces[piece] = json.loads(summary.splitlines()[-1])["snapshot_id"]
