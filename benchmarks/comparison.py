"""One measured figure beside a peer's."""

import os
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from dmsctl.process import run

ROUNDS = 3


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


def medians(contestants: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Take turns, so that a slow minute hits all alike. The first round only warms up."""
    rounds = [{name: measure() for name, measure in contestants.items()} for _ in range(ROUNDS + 1)]
    return {name: statistics.median(figures[name] for figures in rounds[1:]) for name in contestants}


def wait_for_quiet() -> None:
    """Return after a second in which the cores were mostly idle, or after two minutes."""

    def idle_ticks() -> int:
        return int(Path("/proc/stat").read_text().split()[4])

    for _ in range(120):
        before = idle_ticks()
        time.sleep(1)
        if idle_ticks() - before > 0.9 * os.sysconf("SC_CLK_TCK") * (os.cpu_count() or 1):
            return
