"""One attempt at a transfer, in a process of its own. It leaves its outcome in the store."""

import asyncio
import fcntl
import socket
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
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
        self._store = Store(self.settings["store"])
        self._journal, self._furthest = Journal(self._store, self.transfer), 0
        uvloop.run(self._tidy_up() if self.transfer.state == "cancelled" else self._run())

    async def _run(self) -> None:
        id, store, journal = self.transfer.id, self._store, self._journal
        try:
            async with AsyncExitStack() as cleanup:
                await self._copy(cleanup)
        except _Cancelled:
            return
        except Paused as pause:
            versions = [end.version for end in (self.source, self.target)]
            waits_for = ["client"] if isinstance(pause, ClientLeft) else versions
            store.update(id, _RUNNING, state="paused", cause=str(pause) + self._remedy(pause), waits_for=waits_for)
        except (Interrupted, OSError) as error:
            cause = "The server's name is not known." if isinstance(error, socket.gaierror) else str(error)
            note_interruption(store, self.transfer, cause, self._furthest, self._is_a_stranger())
        except Failed as failure:
            store.finish(id, "failed", str(failure))
        else:
            first = "".join(f"{failure['path']!r}: {failure['cause']}" for failure in journal.failures[:1])
            cause = first and f"{journal.counts['failed']} of {journal.counts['files']} files failed. {first}"
            store.finish(id, "failed" if first else "done", cause, failing_since=None)

    def _is_a_stranger(self) -> bool:
        has_answered = self._journal.counts["files"] or self.transfer.progress.get("files")
        return bool(self.source.credential and not self.source.named and self._is_at_source and not has_answered)

    def _remedy(self, pause: Paused) -> str:
        end = self.source if self._is_at_source else self.target
        if not end.credential or isinstance(pause, ClientLeft):
            return ""
        resume = f", or: dms-transfer resume {self.transfer.id}" if isinstance(pause, LoginRefused) else ""
        return f" It goes on after: dms-transfer credentials set {end.place}{resume}"

    async def _copy(self, cleanup: AsyncExitStack) -> None:
        source, target = self._place(self.source), self._place(self.target)
        assert isinstance(target, Target)
        self._is_at_source = False
        target_path = await self._open(target, cleanup)
        work = asyncio.ensure_future(self._copy_to(target, target_path, source, cleanup))
        try:
            while not work.done():
                await asyncio.wait([work], timeout=_REPORT_EVERY)
                if not self._report():
                    raise _Cancelled
            work.result()
        except (_Cancelled, Failed):
            work.cancel()
            await asyncio.wait([work], timeout=_TIDYING)
            await self._remove_parts(target)
            raise
        await self._remove_parts(target)

    async def _copy_to(self, target: Target, target_path: str, source: Place, cleanup: AsyncExitStack) -> None:
        self._is_at_source = True
        source_path = await self._open(source, cleanup)
        self._is_at_source = False
        try:
            with self._refusals_noted(source.end):  # a web server checks the login at each request
                run = Run(source, target, self._journal, self.transfer.flat, self.settle)
                await run.copy(source_path, target_path)
        except (Interrupted, Paused):
            self._is_at_source = not self._journal.counts["files"]
            raise
        finally:
            places = {"source": source, "target": target}
            datasets = {side: place.dataset_id for side, place in places.items() if isinstance(place, Ckan)}
            self._store.update(self.transfer.id, datasets=datasets)

    def _report(self) -> bool:
        """Say whether the transfer is still wanted."""
        progress = self._journal.progress()
        self._furthest = max(self._furthest, progress["bytes_done"])
        changes = {"progress": progress} if progress["files"] or self.transfer.standing else {}
        return self._store.update(self.transfer.id, _RUNNING, heard=time.time(), **changes)

    def _place(self, end: End) -> Place:
        channel = {"socket": f"{self.settings['run']}/{self.transfer.id}.sock", "key": self.transfer.key}
        return _PLACES[end.address.kind](end, self.transfer.user, {**self.settings, "channel": channel})

    async def _open(self, place: Place, cleanup: AsyncExitStack) -> str:
        if not (end := place.end).version:
            return await place.open(cleanup)
        # One at a time, so that a login which is refused is tried once, however many transfers want it.
        with Path(self.settings["run"], quote(f"{self.transfer.user} {end.login_name}", safe="")).open("w") as lock:
            await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX)
            if cause := self._store.refusal(self.transfer.user, end.login_name, end.version):
                raise LoginRefused(cause)
            with self._refusals_noted(end):
                return await place.open(cleanup)

    @contextmanager
    def _refusals_noted(self, end: End) -> Iterator[None]:
        try:
            yield
        except LoginRefused as refusal:
            if not end.version:  # it was typed into the URL, so nobody can renew it
                raise Failed(str(refusal)) from None
            self._store.note_refusal(self.transfer.user, end.login_name, end.version, str(refusal))
            raise

    async def _remove_parts(self, target: Place) -> None:
        async def remove(part: str) -> None:
            assert isinstance(target, FileSystem)
            with suppress(Failed):
                await target.remove(part)
            self._journal.part_is_gone(part)

        with suppress(Interrupted, Paused, TimeoutError):
            await asyncio.wait_for(each(remove, self._store.parts(self.transfer.id)), _TIDYING)

    async def _tidy_up(self) -> None:
        with suppress(Failed, Interrupted, Paused):
            async with AsyncExitStack() as cleanup:
                await self._open(target := self._place(self.target), cleanup)
                await self._remove_parts(target)


def note_interruption(store: Store, transfer: Transfer, cause: str, reached: int = 0, hasty: bool = False) -> None:
    now, got_further = time.time(), reached > transfer.progress.get("bytes_done", 0)
    since = now if got_further or not transfer.failing_since else transfer.failing_since
    if not transfer.standing and (now - since > PATIENCE or (hasty and transfer.attempts >= _TRIES_OF_A_STRANGER)):
        store.finish(transfer.id, "failed", cause)
    else:
        store.update(transfer.id, _RUNNING, state="retrying", cause=cause, failing_since=since)
