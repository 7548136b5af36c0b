"""One host's share of a backup."""

from __future__ import annotations

import fcntl
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..paths import DATA_ROOT, RESTORING
from ..process import FAILURES, Refusal, run
from . import databases, state
from .catalog import FORMAT, MANIFEST, Backup, Saving, backups_in, newest_record
from .kinds import KINDS
from .restic import NoRepository, Repository, Target, opened
from .store import Store, stage

_CACHE = "/var/cache/dms-backup"


class Job:
    def __init__(self, repository: Repository, settings: dict[str, Any], host: str, on_demand: bool) -> None:
        self.repository, self.settings, self.on_demand = repository, settings, on_demand
        self.own, self.leads = settings["hosts"][host], settings["leader"] == host

    def backups(self) -> list[Backup]:
        found = [backup for backup in backups_in(self.repository) if backup.environment == self.settings["environment"]]
        if any(backup.format > FORMAT for backup in found):
            raise Refusal(f"A newer dmsctl has written to {self.repository.name}.\n  Upgrade dmsctl.")
        return found

    def reach(self) -> None:
        try:
            self.repository.reach("unlock")  # only the locks of runs that have died
        except NoRepository:
            if not self.leads:  # two that made it at once would give it two keys
                raise
            self.repository("init")

    def save_manifest(self, id: str, backups: list[Backup]) -> None:
        if not _has(backups, id, MANIFEST):
            saving = self._saving(id, MANIFEST, backups)
            saving.record |= self.settings["manifest"]
            with stage() as folder:
                shutil.copy2(state.FOLDER, folder)
                saving.folder("folder", folder, "--force")
            saving.finish()

    def save_stores(self, id: str, backups: list[Backup]) -> None:
        """One store that fails does not keep the others out of the backup."""
        started, failures = time.time(), []
        for store in (Store(**fields) for fields in self.own["stores"]):
            try:
                if not _has(backups, id, store.name):
                    self._save(self._saving(id, store.name, backups), store)
            except Exception as failure:  # also a fault of ours
                failures.append(f"{store.name}: {failure}")
        if failures:
            raise Refusal("\n".join(failures))
        state.note(succeeded=started, failure=None)

    def _save(self, saving: Saving, store: Store) -> None:
        if saving.before and not (self.on_demand or (state.CONTINUED / store.name).exists()):
            # After a disaster, an empty platform would become the newest backup, and then the only one.
            raise Refusal(
                "It was made anew since its last backup. Run dmsctl restore or, to go on from here, dmsctl backup."
            )
        state.note_continued(store.name)
        renewed = {DATA_ROOT / part: data for part, data in self.own["renewed"].get(store.name, {}).items()}
        saving.record["left_out"] |= {
            data: int(run("du", "--summarize", "--bytes", folder, check=False).stdout.split()[0])
            for folder, data in renewed.items()
            if folder.exists()
        }
        sharing = [found for found in self.own["stores"] if found["databases"]]
        if sharing and store.name == sharing[0]["name"]:  # they share one server, and reports add the records up
            others = databases.others_than({name for found in sharing for name in found["databases"]})
            saving.record["left_out"] |= {f"the database {name}": size for name, size in others.items()}
        KINDS[store.kind].save(saving, store)
        saving.finish()

    def _saving(self, id: str, store: str, backups: list[Backup]) -> Saving:
        return Saving(self.repository, self.settings["environment"], id, store, newest_record(backups, store))


def _has(backups: list[Backup], id: str, store: str) -> bool:
    return any(backup.id == id and store in backup.records for backup in backups)


@contextmanager
def job_of(host: str, on_demand: bool, target: Target | None = None) -> Iterator[Job]:
    """Whatever fails in it shows in `status`."""
    with state.TURN.open() as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        settings = state.settings()
        try:
            if RESTORING.exists():
                raise Refusal("A restore has not ended.")
            with opened([settings["restic"]], target or settings["target"], f"--cache-dir={_CACHE}") as repository:
                (job := Job(repository, settings, host, on_demand)).reach()
                yield job
        except FAILURES as failure:
            if on_demand or not isinstance(failure, NoRepository):  # the leader makes it, or says why not
                state.note(failure=str(failure))
            raise
