"""Hands transfers to NiFi, and makes an attempt when NiFi asks for one. Nothing moves unless it does."""

import asyncio
import multiprocessing
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from yarl import URL

from . import attempt, rules
from .attempt import Attempt, note_interruption
from .errors import Failed, Interrupted
from .places import http
from .rules import End, Rules
from .store import UNFINISHED, WAITING, Store, Transfer
from .vault import Vault

_UNEXPECTED = "The attempt ended unexpectedly. An operator finds why with: dmsctl logs transfers"
_CANCEL_PATIENCE = 90  # seconds


class Dispatcher:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings, self.store, self.vault = settings, Store(settings["store"]), Vault(**settings["vault"])
        self._session = http.new_session(patience=30, force_close=True)
        self._running: dict[str, tuple[str, asyncio.Task[None]]] = {}
        self.failing_streams: dict[str, tuple[str, float]] = {}
        """Why a stream's rolls are not stored, and since when."""
        # Each attempt is forked from a process that has the libraries loaded, and no one's credentials.
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload([attempt.__name__])
        self._processes.Process().start()

    @property
    def rules(self) -> Rules:
        return rules.in_force(Path(self.settings["rules"]))

    async def hand_over(self, id: str) -> None:
        """Put a transfer into NiFi's queue. If NiFi does not take it, housekeeping tries again."""
        if not (transfer := self.store.get(id)):
            return
        self.store.update(id, ticket=(ticket := transfer.ticket + 1), heard=time.time())
        request = {"id": id, "ticket": ticket, "user": transfer.user, "source": transfer.source}
        try:
            url, body = URL(self.settings["nifi"]["url"]), {**request, "target": transfer.target}
            async with http.request(self._session, "NiFi", "POST", url, json=body) as reply:
                if not reply.ok:
                    raise Interrupted
        except Interrupted:
            self.store.update(id, WAITING, heard=0, cause=transfer.cause or "NiFi is not running.")

    async def resume(self, id: str) -> None:
        if self.store.update(id, ("paused", *WAITING), state="queued", cause="", waits_for=[], failing_since=None):
            await self.hand_over(id)

    async def attempt(self, id: str, ticket: int) -> Transfer | None:
        """Return the transfer after the attempt, or nothing if the request is out of date."""
        if not (transfer := self.store.get(id)) or transfer.ticket != ticket:
            return None
        if transfer.state in WAITING and id not in self._running:
            self.store.update(id, heard=time.time())
            own = [other for other, (user, _) in self._running.items() if user == transfer.user]
            if len(own) >= self.settings["at_once"]:  # so that nobody can fill the queue's places alone
                return transfer
            self.store.update(id, state="running", attempts=transfer.attempts + 1)
            self._start(id, transfer.user)
        if id in self._running:  # after a restart, NiFi finds the attempt still under way
            await asyncio.shield(self._running[id][1])
        return self.store.get(id)

    async def cancel(self, transfer: Transfer, state: str = "cancelled", cause: str = "") -> None:
        """Return when nothing more can appear at the target."""
        self.store.finish(transfer.id, state, cause)
        is_local = transfer.target.startswith("local:")
        if transfer.id not in self._running and self.store.parts(transfer.id) and not is_local:
            self._start(transfer.id, transfer.user)
        if transfer.id in self._running:
            await asyncio.wait([self._running[transfer.id][1]], timeout=_CANCEL_PATIENCE)

    async def ends_of(self, transfer: Transfer) -> tuple[End, End]:
        ends = self.rules.ends(transfer.user, transfer.typed_source or transfer.source, transfer.target)
        for end in ends:
            if end.credential:
                stored, version = await self.vault.login_of(transfer.user, end.credential)
                is_typed = "password" in end.login
                end.login, end.version = {**stored, **end.login}, "" if is_typed else version
        return ends

    def _start(self, id: str, user: str) -> None:
        self._running[id] = user, asyncio.create_task(self._see_through(id, user))

    async def _see_through(self, id: str, user: str) -> None:
        transfer = self.store.get(id)
        assert transfer
        try:
            settle = self.rules.standing.get(id, {}).get("settle")
            await self._in_a_process(Attempt(transfer, *await self.ends_of(transfer), self.settings, settle))
            if (after := self.store.get(id)) and after.state == "running":
                note_interruption(self.store, transfer, _UNEXPECTED, hasty=transfer.cause == _UNEXPECTED)
        except Interrupted as interruption:
            note_interruption(self.store, transfer, str(interruption))
        except Failed as failure:
            self.store.finish(id, "failed", str(failure))
        except Exception:  # it would stay running for ever
            traceback.print_exc()
            note_interruption(self.store, transfer, _UNEXPECTED)
        finally:
            del self._running[id]
        after = self.store.get(id)
        if after and (not after.standing or after.cause != transfer.cause or after.progress.get("copied")):
            print(f"{id} of {user} is {after.state}. {after.cause!r}".removesuffix(" ''"))
        # NiFi's back-off may have grown long while they waited for this place.
        for waiting in [other for other in self.store.in_state("queued") if other.user == user][:1]:
            await self.hand_over(waiting.id)

    async def _in_a_process(self, work: Attempt) -> None:
        process, ended, loop = self._processes.Process(target=work.run), asyncio.Event(), asyncio.get_running_loop()
        process.start()
        loop.add_reader(process.sentinel, ended.set)
        try:
            await ended.wait()
        finally:
            loop.remove_reader(process.sentinel)
            process.kill()
            process.join()
            with suppress(ValueError):
                process.close()

    def requeue_after_start(self) -> None:
        """No attempt outlives this service, and a power cut may have cost NiFi its latest requests."""
        for transfer in self.store.in_state(*{*UNFINISHED} - {"paused"}):
            self.store.update(transfer.id, state="queued", heard=0)
