"""Running a program, and stopping with a message. It needs nothing of Ansible."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import Any


class Refusal(Exception):
    """Stops the module with a message for the operator."""

    def __init__(self, message: str, **result: Any) -> None:
        super().__init__(message)
        self.result = result


FAILURES = (Refusal, OSError, HTTPException, subprocess.TimeoutExpired)
"""What can go wrong without a mistake in the code."""


def run(*command: object, stdin: str = "", check: bool = True, **options: Any) -> subprocess.CompletedProcess[str]:
    # Not AnsibleModule.run_command: it expands ~ and $NAME in arguments, and exits on a missing program.
    words = [str(word) for word in command]
    environment = {**os.environ, "LC_ALL": "C.UTF-8", **options.pop("env", {})}
    done = subprocess.run(
        words,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=environment,
        cwd="/",
        **options,
    )
    if check and done.returncode:
        tail = "\n".join((done.stderr or done.stdout).strip().splitlines()[-25:])
        raise Refusal(f"{Path(words[0]).name} failed:\n{tail}")
    return done


class Patience:
    """A time limit that runs slower while more programs want to run than there are cores, since each then is slower."""

    _MOST_STRETCH = 4

    def __init__(self, seconds: float) -> None:
        self._left, self._looked = seconds, time.monotonic()

    def is_over(self) -> bool:
        crowding, now = os.getloadavg()[0] / (os.cpu_count() or 1), time.monotonic()
        self._left -= (now - self._looked) / min(max(crowding, 1), self._MOST_STRETCH)
        self._looked = now
        return self._left < 0


def wait_for(
    obstacle: Callable[[], str | None], timeout: int, subject: str, advice: str = "", guards: bool = False
) -> None:
    """`obstacle` returns or raises what is still in the way.

    A killed run may never have removed it, so the wait ends with the run. One that `guards` holds up the next run too.
    """
    deadline = time.monotonic() + timeout
    while True:
        try:
            if not (problem := obstacle()):
                return
        except FAILURES as error:
            problem = str(error)
        if time.monotonic() > deadline:
            raise Refusal(f"{subject} is not ready after {timeout} s. {problem}\n  {advice}".strip())
        if guards:
            time.sleep(0.5)
        elif _caller_is_gone(0.5):
            raise Refusal("The run has ended.")


def _caller_is_gone(patience: float | None) -> bool:
    output = select.poll()
    output.register(1, select.POLLERR)
    return bool(output.poll(patience and patience * 1000))


def run_threads(*jobs: Callable[[], object]) -> None:
    """Run jobs that never end. A crash in one ends the program, which would otherwise look healthy."""

    def crash(failure: threading.ExceptHookArgs) -> None:
        traceback.print_exception(failure.exc_value)
        os._exit(1)

    threading.excepthook = crash
    for thread in (threads := [threading.Thread(target=job, daemon=True) for job in jobs]):
        thread.start()
    threads[0].join()


def unwind_when_stopped() -> None:
    """Let `finally` blocks run on SIGTERM."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def stop_with_the_caller() -> None:
    """A module that may run for hours must not outlive its SSH connection, since the next run would wait for it."""

    def watch() -> None:
        _caller_is_gone(None)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    unwind_when_stopped()
    threading.Thread(target=watch, daemon=True).start()
