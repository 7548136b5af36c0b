"""The file's standing transfers. NiFi says when each is due."""

import json
from pathlib import Path

from . import addresses
from .dispatch import Dispatcher
from .store import UNFINISHED, Store, Transfer

PREFIX = "standing-"

_LEEWAY = 3600  # seconds; a checkpoint is dated when it is finished


async def start_if_idle(dispatcher: Dispatcher, name: str) -> None:
    await follow_the_file(dispatcher)
    transfer = dispatcher.store.get(PREFIX + name)
    if transfer and transfer.state not in UNFINISHED:
        # The cause stays, so that status shows a failure until a run has worked.
        typed = dispatcher.rules.standing[transfer.id]["source"]
        dispatcher.store.update(transfer.id, state="queued", typed_source=typed, finished=None, attempts=0)
        await dispatcher.hand_over(transfer.id)


async def follow_the_file(dispatcher: Dispatcher) -> None:
    """One that has another source, target or user starts afresh."""
    store = dispatcher.store
    wanted = {
        id: (entry["user"], *(str(addresses.parse(entry[side])) for side in ("source", "target")))
        for id, entry in dispatcher.rules.standing.items()
    }
    for transfer in store.standing():
        if wanted.get(transfer.id) != (transfer.user, transfer.source, transfer.target):
            await dispatcher.cancel(transfer)
            store.forget(transfer.id)
    for id, (user, source, target) in wanted.items():
        if not store.get(id):
            store.add(Transfer(user, source, target, typed_source="", id=id, standing=True, state="done"))


def rewind(store: Store, note: Path) -> None:
    """A restore leaves a note of the time that it took HDFS or CKAN back to. What came later is looked at again."""
    if note.exists():
        moments = json.loads(note.read_bytes())
        for transfer in store.standing():
            if moment := moments.get(addresses.parse(transfer.target).kind):
                store.forget_taken_since(transfer.id, moment - _LEEWAY)
        note.unlink()


def show_problems(dispatcher: Dispatcher) -> None:
    """Keep a file for each that fails, where `dmsctl status` looks."""
    (folder := Path(dispatcher.settings["run"], "problems")).mkdir(mode=0o700, exist_ok=True)
    standing = (transfer for transfer in dispatcher.store.standing() if transfer.cause)
    failing = {transfer.id.removeprefix(PREFIX): (transfer.cause, transfer.failing_since or 0) for transfer in standing}
    streams = dispatcher.failing_streams.keys() & dispatcher.rules.streams.keys()
    failing |= {f"stream {name}": dispatcher.failing_streams[name] for name in streams}
    for file in folder.iterdir():
        if file.name not in failing:
            file.unlink()
    for name, (cause, since) in failing.items():
        draft = folder.with_suffix(".new")
        draft.write_text(json.dumps({"cause": cause, "since": since}))
        draft.replace(folder / name)
