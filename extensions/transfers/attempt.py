"""One attempt at a transfer, in a process of its own. It leaves its outcome in the store."""

import asyncio
import fcntl
import gc
import resource
import socket
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import uvloop

from .all_files import Run
from .errors import Failed, Interrupted, LoginRefused, Paused
from .journal import Journal
from .places.ckan import Ckan
from .places.client import Client, ClientLeft
from .places.ftp import Ftp
from .places.hdfs import Hdfs
from .places.place import FileSystem, Place, Target
from .places.s3 import S3
from .places.ssh import Ssh
from .places.web import Web
from .rules import End
from .selection import each
from .store import Store, Transfer

PATIENCE = 86400
"""The seconds for which a transfer is tried again while it gets no further."""

_PLACES: dict[str, type[Place]] = {
    "hdfs": Hdfs,
    "ckan": Ckan,
    "hpc": Ssh,
    "local": Client,
    "https": Web,
    "http": Web,
    "ftp": Ftp,
    "sftp": Ssh,
    "s3": S3,
}
_TRIES_OF_A_STRANGER = 3  # a URL that has never answered is likely mistyped
_REPORT_EVERY, _TIDYING = 0.2, 60  # seconds
_MEMORY = 4 << 30
_RUNNING = ("running",)


class _Cancelled(Exception):
    pass


@dataclass
class Attempt:
    transfer: Transfer
    source: End
    target: End
    settings: dict[str, Any]
    settle: int | None

    def run(self) -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))  # a source can list files without end
        gc.set_threshold(50_000)  # each request to a server leaves a few short-lived objects
        self._store = Store(self.settings["store"])
        self._journal, self._furthest = Journal(self._store, self.transfer), 0
        source, target = map(self._place, (self.source, self.target))
        assert isinstance(target, Target)
        self._work = Run(source, target, self._journal, self.transfer.flat, self.settle)
        self._opening = self.target
        uvloop.run(self._run() if self.transfer.state == "running" else self._tidy_up())

    async def _run(self) -> None:
        id, store = self.transfer.id, self._store
        try:
            async with AsyncExitStack() as cleanup:
                await self._copy(cleanup)
        except _Cancelled:
            return
        except Paused as pause:
            self._pause(pause)
        except Failed as failure:
            store.finish(id, "failed", str(failure))
        except (Interrupted, OSError) as error:
            cause = "The server's name is not known." if isinstance(error, socket.gaierror) else str(error)
            note_interruption(store, self.transfer, cause, self._furthest, self._is_a_stranger())
        except MemoryError:
            store.finish(id, "failed", "The source has too many files for one transfer. Copy its folders one by one.")
        else:
            self._finish()

    def _finish(self) -> None:
        id, counts = self.transfer.id, self._journal.counts
        if (now := self._store.get(id)) and now.asked_again:
            self._store.update(id, _RUNNING, state="queued", asked_again=False)
        elif counts["failed"]:
            first = "{path!r}: {cause}".format_map(self._journal.failures[0])
            self._store.finish(id, "failed", f"{counts['failed']} of {counts['files']} files failed. {first}")
        else:
            self._store.finish(id, "done")

    def _is_a_stranger(self) -> bool:
        has_answered = self._work.source_has_answered or self.transfer.progress.get("files")
        return bool(
            self.source.credential and not self.source.named and self._opening is self.source and not has_answered
        )

    def _pause(self, pause: Paused) -> None:
        id, end, cause = self.transfer.id, self._opening, str(pause)
        waits_for = [self.source.version, self.target.version]
        if isinstance(pause, ClientLeft):
            waits_for = ["client"]
        elif not end.version:  # the login was typed into the URL, so nobody can renew it
            return self._store.finish(id, "failed", cause)
        else:
            renewal = f"dms-transfer credentials set {end.place}" if end.credential else "a new secret for the source"
            again = f", or: dms-transfer resume {id}" if isinstance(pause, LoginRefused) else ""
            cause += f" It goes on after: {renewal}{again}"
        self._store.update(id, _RUNNING, state="paused", cause=cause, waits_for=waits_for)
        return None

    async def _copy(self, cleanup: AsyncExitStack) -> None:
        target_path = await self._open(self._work.target, cleanup)
        work = asyncio.ensure_future(self._copy_to(target_path, cleanup))
        try:
            while not work.done():
                await asyncio.wait([work], timeout=_REPORT_EVERY)
                if not self._report():
                    raise _Cancelled
            work.result()
        except (_Cancelled, Failed):
            work.cancel()
            await asyncio.wait([work], timeout=_TIDYING)
            await self._remove_parts()
            raise
        await self._remove_parts()

    async def _copy_to(self, target_path: str, cleanup: AsyncExitStack) -> None:
        self._opening, places = self.source, {"source": self._work.source, "target": self._work.target}
        source_path = await self._open(self._work.source, cleanup)
        try:
            await self._work.copy(source_path, target_path)
        finally:
            datasets = {side: place.dataset_id for side, place in places.items() if isinstance(place, Ckan)}
            self._store.update(self.transfer.id, datasets=datasets)

    def _report(self) -> bool:
        """Say whether the transfer is still wanted."""
        progress = self._journal.progress()
        self._furthest = max(self._furthest, progress["bytes_done"])
        changes: dict[str, object] = {}
        if self.transfer.standing:  # its cause stays until a whole run has worked
            changes = {"progress": progress}
        elif progress["files"]:
            changes = {"progress": progress, "cause": ""}
        return self._store.update(self.transfer.id, _RUNNING, heard=time.time(), **changes)

    def _place(self, end: End) -> Place:
        channel = {"socket": f"{self.settings['run']}/{self.transfer.id}.sock", "key": self.transfer.key}
        settings = {**self.settings, "channel": channel, "standing": self.transfer.standing}
        return _PLACES[end.address.kind](end, self.transfer.user, settings)

    async def _open(self, place: Place, cleanup: AsyncExitStack) -> str:
        if not (end := place.end).version:
            return await place.open(cleanup)
        # One at a time, so that a login which is refused is tried once, however many transfers want it.
        with Path(self.settings["run"], quote(f"{self.transfer.user} {end.login_name}", safe="")).open("w") as lock:
            await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX)
            if cause := self._store.refusal(self.transfer.user, end.login_name, end.version):
                raise LoginRefused(cause)
            try:
                return await place.open(cleanup)
            except LoginRefused as refusal:
                self._store.note_refusal(self.transfer.user, end.login_name, end.version, str(refusal))
                raise

    async def _remove_parts(self) -> None:
        async def remove(part: str) -> None:
            assert isinstance(self._work.target, FileSystem)
            with suppress(Failed):
                await self._work.target.remove(part)
            self._journal.part_is_gone(part)

        with suppress(Interrupted, Paused, TimeoutError):
            await asyncio.wait_for(each(remove, self._store.parts(self.transfer.id)), _TIDYING)

    async def _tidy_up(self) -> None:
        with suppress(Failed, Interrupted, Paused):
            async with AsyncExitStack() as cleanup:
                await self._open(self._work.target, cleanup)
                await self._remove_parts()


def note_interruption(store: Store, transfer: Transfer, cause: str, reached: int = 0, hasty: bool = False) -> None:
    now, furthest = time.time(), max(reached, transfer.furthest)
    since = now if reached > transfer.furthest or not transfer.failing_since else transfer.failing_since
    if not transfer.standing and (now - since > PATIENCE or (hasty and transfer.attempts >= _TRIES_OF_A_STRANGER)):
        store.finish(transfer.id, "failed", cause)
    else:
        store.update(transfer.id, _RUNNING, state="retrying", cause=cause, failing_since=since, furthest=furthest)
