"""What has to happen while nobody asks."""

import asyncio
import time
from contextlib import suppress

from . import standing
from .dispatch import Dispatcher
from .errors import Failed, Interrupted
from .store import UNFINISHED, WAITING

_DAY = 86400
_KEPT, _LONGEST_PAUSE = 90 * _DAY, 30 * _DAY
_SILENCE = 3600  # seconds after which NiFi is taken to have lost a request
_ROUND = 3  # seconds
_LOOK_IN_VAULT, _FORGET = 10, 1000  # rounds


async def keep_house(dispatcher: Dispatcher) -> None:
    store, rounds = dispatcher.store, 0
    while True:
        await standing.follow_the_file(dispatcher)
        standing.show_problems(dispatcher)
        for transfer in store.in_state(*UNFINISHED):
            silence = time.time() - transfer.heard
            if transfer.user not in dispatcher.rules.people and not dispatcher.rules.awaits_roster:
                await dispatcher.cancel(transfer, "failed", f"The account {transfer.user} is closed.")
            elif transfer.state in WAITING and silence > _SILENCE:
                await dispatcher.hand_over(transfer.id)
            elif transfer.state == "paused" and silence > _LONGEST_PAUSE and not transfer.standing:
                await dispatcher.cancel(transfer, "failed", f"It was paused for too long. {transfer.cause}")
        if rounds % _LOOK_IN_VAULT == 0:
            await resume_renewed(dispatcher)
        if rounds % _FORGET == 0:
            store.forget_finished_before(time.time() - _KEPT)
        rounds += 1
        await asyncio.sleep(_ROUND)


async def resume_renewed(dispatcher: Dispatcher, user: str | None = None) -> None:
    """People may also write to Vault by themselves."""
    for transfer in dispatcher.store.in_state("paused"):
        if transfer.waits_for != ["client"] and user in (None, transfer.user):
            with suppress(Failed, Interrupted):
                if [end.version for end in await dispatcher.ends_of(transfer)] != transfer.waits_for:
                    await dispatcher.resume(transfer.id)
