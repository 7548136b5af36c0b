"""The dms-collections program. With no job it is the keeper, which runs each job when it is due."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial

from .collection import in_force
from .collection_jobs import JOBS, is_due, report, run_job
from .process import FAILURES, run_threads
from .webhdfs import FileSystem

_PAUSE = 3  # seconds


def keep(job: str, connect: Callable[[], FileSystem]) -> None:
    files = connect()
    while True:
        for key in [collection.key for collection in in_force() if is_due(job, collection, time.time())]:
            # A job may take days, and the rules may have changed meanwhile.
            for collection in (collection for collection in in_force() if collection.key == key):
                try:
                    run_job(job, files, collection)
                    if job == "check" and (cause := report(collection)["cause"]):
                        print(f"{collection.name}: {cause}")
                except FAILURES as error:
                    print(f"{collection.name}: the {job} job failed: {error}")
                    files = connect()
        time.sleep(_PAUSE)


def main() -> str | None:
    collections = {collection.name: collection for collection in in_force()}
    parser = argparse.ArgumentParser(prog="dms-collections", description="Run one of a collection's jobs now.")
    for option in ("--namenodes", "--principal"):
        parser.add_argument(option, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--keep", action="store_true", help=argparse.SUPPRESS)
    if "--keep" not in sys.argv:
        parser.add_argument("job", choices=JOBS)
        parser.add_argument("collection", choices=collections)
    arguments = parser.parse_args()
    connect = partial(FileSystem, arguments.namenodes.split(","), arguments.principal)
    if arguments.keep:
        run_threads(*(partial(keep, job, connect) for job in JOBS))
    collection = collections[arguments.collection]
    if arguments.job == "snapshot" and not collection.snapshots:
        return f"collections.{collection.name} has no snapshots."
    try:
        run_job(arguments.job, connect(), collection, afresh=True)
    except FAILURES as error:
        return str(error)
    return report(collection)["cause"] if arguments.job == "check" else None


if __name__ == "__main__":
    sys.exit(main())
