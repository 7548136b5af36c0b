"""One measured figure beside a peer's."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from dmsctl.process import run

ROUNDS = 3
CORES = os.cpu_count() or 1
_METER = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
"""A small parent, since a child's peak memory starts at its parent's."""


@dataclass(frozen=True)
class Comparison:
    measure: str
    ours: float
    peer_name: str
    peer: float
    at_most: float
    unit: str = " s"

    def as_row(self) -> str:
        ratio = self.ours / self.peer
        verdict = "met" if ratio <= self.at_most else "missed"
        cells = (
            self.measure,
            f"{self.ours:.3g}{self.unit}",
            self.peer_name,
            f"{self.peer:.3g}{self.unit}",
            f"{ratio:.2f}",
        )
        return f"| {' | '.join(cells)} | at most {self.at_most:g} | {verdict} |"


def seconds_of(*command: str | Path) -> float:
    started = time.perf_counter()
    run(*command)
    return time.perf_counter() - started


def cost_of(command: list[str | Path], exit_code: int = 0) -> tuple[float, float]:
    """Return the least CPU seconds of a few runs, and that run's peak memory in MB."""

    def once() -> tuple[float, float]:
        done = subprocess.run([sys.executable, "-c", _METER, *command], capture_output=True, text=True, check=True)
        code, seconds, kilobytes = map(float, done.stdout.split())
        assert code == exit_code, done.stderr
        return seconds, kilobytes / 1024

    return min(once() for _ in range(ROUNDS))


def medians(contestants: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Take turns, so that a slow minute hits all alike. The first round only warms up."""
    rounds = [{name: measure() for name, measure in contestants.items()} for _ in range(ROUNDS + 1)]
    return {name: statistics.median(figures[name] for figures in rounds[1:]) for name in contestants}


def idle_seconds() -> float:
    """Return the time for which the cores have been idle or waiting for a disk, all added up."""
    return sum(map(int, Path("/proc/stat").read_text().split()[4:6])) / os.sysconf("SC_CLK_TCK")


def wait_for_quiet() -> None:
    """Return after a second in which the cores were mostly idle, or after two minutes."""
    for _ in range(120):
        before = idle_seconds()
        time.sleep(1)
        if idle_seconds() - before > 0.9 * CORES:
            return
