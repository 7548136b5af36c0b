"""CKAN's database and uploads, as of one moment, and the DataStore just after it.

CKAN writes a resource's row, then its file, and then commits. So while the table is locked, rows and files agree.
"""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..paths import DATA_ROOT
from ..process import Refusal, run
from . import databases, folders
from .catalog import Record, Saving
from .restic import Repository
from .store import Store, stage

# Writers queue behind a lock that is waited for, so each attempt is short.
_LOCK = "BEGIN; SET lock_timeout = '3s'; LOCK TABLE resource IN SHARE MODE; SELECT 'locked'"
_ATTEMPTS = 100
_EXPORT = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()"


def save(saving: Saving, store: Store) -> None:
    folders.require(store)
    with stage() as links:
        with _session("ckan") as ask:
            with _resources_locked():
                snapshot = ask(_EXPORT)
                # CKAN replaces a file and never rewrites it, so a link keeps it as it is now.
                run("env", f"--chdir={DATA_ROOT}", "cp", "--archive", "--link", "--parents", *store.folders, links)
            # At once, and not from a snapshot, in which a table that xloader has loaded again since would be empty.
            databases.dump(saving, "datastore")
            databases.dump(saving, "ckan", f"--snapshot={snapshot}")
        saving.folder(folders.PIECE, links, "--ignore-ctime")  # linking changes it


def restore(repository: Repository, record: Record, store: Store) -> None:
    folders.restore(repository, record, store)
    databases.restore(repository, record, store)


@contextmanager
def _resources_locked() -> Iterator[None]:
    for _ in range(_ATTEMPTS):
        with _session("ckan") as ask:
            if _succeeds(ask, _LOCK):
                yield
                return
    raise Refusal("A transaction has kept CKAN's table of resources to itself for five minutes.")


def _succeeds(ask: Callable[[str], str], script: str) -> bool:
    try:
        return bool(ask(script))
    except Refusal as refusal:
        if "lock timeout" not in str(refusal):
            raise
        return False


@contextmanager
def _session(database: str) -> Iterator[Callable[[str], str]]:
    """Yield a function that runs a script with one line of output. The transaction lasts until the end."""
    options = ("--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", database)
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*databases.AS_POSTGRES, "psql", *options], stdin=pipe, stdout=pipe, stderr=pipe, text=True, cwd="/"
    ) as psql:

        def ask(script: str) -> str:
            assert psql.stdin and psql.stdout and psql.stderr
            with suppress(BrokenPipeError):
                print(f"{script};", file=psql.stdin, flush=True)
            if not (answer := psql.stdout.readline().strip()):
                raise Refusal(psql.stderr.read().strip())
            return str(answer)

        yield ask
