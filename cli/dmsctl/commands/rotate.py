"""rotate."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from filelock import FileLock, Timeout

from dmsctl.commands.output import announce, counted, messages, notify, print_changes, print_json, results
from dmsctl.commands.progress import run_to_the_end
from dmsctl.environment import Environment
from dmsctl.errors import Failure
from dmsctl.interruptions import interrupted
from dmsctl.playbook import Outcome
from dmsctl.rotation.certificates import Certificates
from dmsctl.rotation.course import Change, Rotation
from dmsctl.rotation.keytabs import Keytabs
from dmsctl.rotation.passwords import Passwords
from dmsctl.rotation.vault_key import VaultKey
from dmsctl.secrets.unfinished import NOTE

_KINDS = {kind.what: kind for kind in (Certificates, Keytabs, Passwords, VaultKey)}


def rotate(environment: Environment, what: str, plan_only: bool, yes: bool, as_json: bool, verbosity: int) -> None:
    def run(arguments: Sequence[str]) -> Outcome:
        return run_to_the_end(environment, "site", arguments, verbosity)

    rotation, started = _KINDS[what](environment, run, notify), time.monotonic()
    report = messages if as_json else results
    with nullcontext() if plan_only else _alone(environment):
        resumed, changes = NOTE in rotation.store.read(), rotation.plan()
        interruptions = interrupted(environment.topology, changes)
        notes = [*(["This finishes a rotation that was cut short."] if resumed else []), *rotation.notes()]
        if plan_only and not as_json:
            print_changes(changes)
        for note in notes:
            messages.print(note)
        announce(interruptions, yes or plan_only)
        if plan_only:
            report.print(f"rotate {what} would make {counted(len(changes), 'change')}.")
        else:
            changes = _perform(rotation)
            summary = f"{counted(len(changes), 'change')} in {time.monotonic() - started:.0f} s"
            report.print(f"Rotated {what}: {summary}. Commit {rotation.store.file}.", style="bold")
    if as_json:
        print_json({"changes": changes, "interruptions": interruptions, "notes": notes, "resumed": resumed})


@contextmanager
def _alone(environment: Environment) -> Iterator[None]:
    """The platform's own lock is free between a rotation's runs."""
    environment.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(environment.scratch / "rotation.lock").acquire(blocking=False)
    except Timeout:
        raise Failure(f"A rotation of {environment.name} is running already.") from None
    with lock:
        yield


def _perform(rotation: Rotation) -> list[Change]:
    try:
        return rotation.perform()
    except Failure, KeyboardInterrupt:
        if NOTE in rotation.store.read():
            notify(
                f"The rotation has not ended. Finish it: dmsctl rotate {rotation.what} -e {rotation.environment.handle}"
            )
        raise
