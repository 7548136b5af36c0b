"""restore and rebuild."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from dmsctl import dns
from dmsctl.backup import drill
from dmsctl.backup.rebuilding import Rebuild
from dmsctl.backup.restoring import Restore
from dmsctl.backup.target import section_of
from dmsctl.bundle import using
from dmsctl.commands.output import confirm, notify
from dmsctl.commands.progress import run_to_the_end
from dmsctl.commands.recovery_report import Report, verified
from dmsctl.commands.remote import require_host
from dmsctl.commands.removal import remove
from dmsctl.environment import Environment
from dmsctl.errors import Failure, NotBuilt
from dmsctl.inventory import Inventory
from dmsctl.lab import lifecycle
from dmsctl.model.load import OVERRIDES
from dmsctl.playbook import Outcome
from dmsctl.secrets.store import KEY_VARIABLE, SecretStore


def restore(
    environment: Environment,
    source: Environment,
    name: str | None,
    services: list[str],
    bundle: Path | None,
    yes: bool,
    verbosity: int,
) -> Report:
    started = time.time()
    recovery = Restore(environment, source, _runner(environment, verbosity), partial(confirm, yes=yes), notify)
    with using(environment, bundle):
        recovery.decide(name, services)
        return verified(recovery, recovery.perform(), started, verbosity)


def rebuild(environment: Environment, host: str, bundle: Path | None, yes: bool, verbosity: int) -> Report:
    require_host(environment, host)
    if not SecretStore(environment).read().get("ca/certificate"):
        raise NotBuilt("rebuild", environment.handle)
    started = time.time()
    recovery = Rebuild(environment, environment, _runner(environment, verbosity), partial(confirm, yes=yes), notify)
    recovery.manifest = {"dns": dns.addresses(Inventory(environment))}
    with using(environment, bundle):
        recovery.replace_server(host)
        return verified(recovery, recovery.perform(), started, verbosity)


def run_drill(
    source: Environment, name: str | None, services: list[str], bundle: Path | None, verbosity: int
) -> Report:
    started = time.time()
    with _throw_away_copy(source, verbosity) as environment, using(environment, bundle):
        recovery = Restore(environment, source, _runner(environment, verbosity), partial(confirm, yes=True), notify)
        recovery.decide(name, services)
        return {**verified(recovery, recovery.perform(drill=True), started, verbosity), "dns": [], "drill": True}


@contextmanager
def _throw_away_copy(source: Environment, verbosity: int) -> Iterator[Environment]:
    section_of(source)
    (home := drill.drill_of(source).folder.parent).parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(home.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise Failure(f"A drill of {source.name} is running already.") from None
    with lock:
        _discard(drill.drill_of(source), verbosity)
        environment = drill.lay_out(source)
        os.environ.pop(OVERRIDES, None)  # they are in the drill's file, less what a drill must not have
        try:
            yield environment
        finally:
            _discard(environment, verbosity)


def _discard(environment: Environment, verbosity: int) -> None:
    if environment.file.exists():
        try:
            remove(environment, lambda _: None, verbosity=verbosity)
        except Failure as failure:
            raise Failure(f"{failure}\n  The drill is still there: dmsctl destroy -e {environment.handle}") from None
        if environment.id and not os.environ.get(KEY_VARIABLE):
            SecretStore(environment).key_file.unlink(missing_ok=True)
    shutil.rmtree(environment.folder.parent, ignore_errors=True)


def _runner(environment: Environment, verbosity: int) -> Callable[[str, Sequence[str]], Outcome]:
    def run(playbook: str, arguments: Sequence[str]) -> Outcome:
        if environment.platform.provider == "lab" and "--check" not in arguments:
            lifecycle.start(environment)  # here, since sudo may need the terminal
        return run_to_the_end(environment, playbook, arguments, verbosity)

    return run
