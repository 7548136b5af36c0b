"""The program that backs up a host when it is due.

Hosts need not talk to each other: each names the backup after the start of the period that it is in.
"""

from __future__ import annotations

import sys
import time
import traceback

from ..paths import RESTORING
from ..process import FAILURES, unwind_when_stopped
from . import state
from .catalog import expire, id_at
from .job import job_of

_LOOK, _LONGEST_PAUSE = 5, 1800  # seconds


def do_share(host: str, id: str) -> bool:
    """Say whether this host has nothing more to do in this period."""
    with job_of(host, on_demand=False) as job:
        backups = job.backups()
        if not any(backup.id >= id and not backup.lacks for backup in backups):  # one on demand will do too
            if job.leads:
                job.save_manifest(id, backups)
            job.save_stores(id, backups)
            print(f"This host's share of {id} is saved.")
            return not job.leads
        if job.leads and not job.settings["append_only"]:
            for gone in expire(job.repository, backups, job.settings["keep"]):
                print(f"{gone} has expired.")
        state.note(failure=None)
        return True


def main(host: str) -> None:
    unwind_when_stopped()
    current, done, pause, next_try = None, False, _LOOK, 0.0
    while True:
        settings = state.settings()
        period = id_at(time.time() // settings["every"] * settings["every"])
        if current != (period, settings):
            current, done, pause, next_try = (period, settings), False, _LOOK, 0.0
        if settings["target"] and not done and time.monotonic() >= next_try and not RESTORING.exists():
            try:
                done = do_share(host, period)
            except FAILURES as failure:
                print(failure)
            except Exception as mistake:  # a restart would begin the backup anew every few seconds, unseen
                traceback.print_exc()
                state.note(failure=f"{type(mistake).__name__} in dms-backup, whose journal has more.")
            next_try, pause = time.monotonic() + pause, min(pause * 2, _LONGEST_PAUSE)
        time.sleep(_LOOK)


if __name__ == "__main__":
    main(sys.argv[1])
