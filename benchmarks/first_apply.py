"""A first apply with a warm cache, beside the processor time that it takes on the hosts."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import timeline
from benchmarks.comparison import CORES, Comparison, idle_seconds, wait_for_quiet
from dmsctl.environment import Environment
from dmsctl.lab import lifecycle
from dmsctl.lab.planning import lab_of
from dmsctl.playbook import run_playbook
from dmsctl.process import run

PICTURE = Path(__file__).parent.parent / "docs/first-apply.svg"
_STEP = 2  # seconds


def compare(folder: Path) -> Iterator[Comparison]:
    """The lab has been up once, which has filled the cache. It is up again afterwards."""
    run("dmsctl", "destroy", "-e", folder, "--yes")
    os.sync()
    wait_for_quiet()
    environment, started = Environment(folder), time.time()
    with _watching_the_cores() as busy:
        lifecycle.start(environment)
        (outcome := run_playbook(environment, "site")).raise_for_failures()
    took = time.time() - started
    PICTURE.write_text(timeline.draw([*timeline.spans_of(outcome.events, started)], busy, took))

    group = f"dmsctl-{lab_of(environment).path.name}"
    lab = next(path for parent in ("", "unified") if (path := Path("/sys/fs/cgroup", parent, group)).exists())
    on_hosts = sum(map(_cpu_seconds, lab.glob("host-*")))
    set_up = sum(map(_cpu_seconds, [*lab.glob("host-*/**/ssh.service"), *lab.glob("host-*/**/user.slice")]))
    yield Comparison("First `apply`", took, "CPU time on the hosts, by core", on_hosts / CORES, 1.3)
    yield Comparison("First `apply`", took, "the same, less all that ran under SSH", (on_hosts - set_up) / CORES, 1.3)


def _cpu_seconds(group: Path) -> float:
    return int((group / "cpu.stat").read_text().split()[1]) / 1e6


@contextmanager
def _watching_the_cores() -> Iterator[list[float]]:
    busy: list[float] = []
    ended = threading.Event()

    def watch() -> None:
        before = idle_seconds()
        while not ended.wait(_STEP):
            busy.append(max(0, 1 - ((now := idle_seconds()) - before) / (_STEP * CORES)))
            before = now

    threading.Thread(target=watch).start()
    try:
        yield busy
    finally:
        ended.set()
