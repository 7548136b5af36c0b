"""A job that is run again whenever it fails, and that tells `dmsctl status` why."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from pathlib import Path

from .process import FAILURES

Job = Callable[[Callable[[], None]], None]
"""Runs until it fails, and calls its argument each time that it has made headway."""


def keep_trying(name: str, job: Job, problems: Path, longest_pause: int = 3) -> None:
    """While a job fails, a file has the reason and the time of the first failure."""
    problem, failures, since = problems / name, 0, 0.0

    def working() -> None:
        nonlocal failures
        if failures:
            print(f"{name} works again.")
            problem.unlink()
            failures = 0

    while True:
        try:
            job(working)
        except FAILURES as error:
            if not failures:
                print(f"{name}: {error}")
                since = time.time()
            (draft := problems.parent / name).write_text(json.dumps({"since": since, "cause": str(error)}))
            draft.replace(problem)
            time.sleep(min(2 ** min(failures, 10), longest_pause))
            failures += 1
