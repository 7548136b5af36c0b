"""How fast the catalogue takes in a burst of new files, and in how much memory."""

import json
from functools import partial
from pathlib import Path

from benchmarks.comparison import Comparison, wait_for_quiet
from dmsctl.environment import Environment
from dmsctl.process import run

_PROGRAM = Path(__file__).with_name("catalogue_burst.py").read_text()


def compare(folder: Path) -> list[Comparison]:
    def burst(contestant: str, files: int, beside: str = "namenode") -> dict[str, float]:
        [host] = Environment(folder).topology.running(beside)
        wait_for_quiet()
        command = ("python3", "-Bc", _PROGRAM, contestant, str(files))
        return dict(json.loads(run("dmsctl", "ssh", "-e", folder, host.name, "--", *command)))

    burst("one-by-one", 2000)  # these two also warm the servers up
    few = burst("catalogue", 5000)
    ours, same_route = burst("catalogue", 10_000), burst("one-by-one", 10_000)
    direct, many = burst("one-by-one", 10_000, beside="atlas"), burst("catalogue", 20_000)
    found = partial(Comparison, "10,000 new files found", ours["seconds"], at_most=0.2)
    return [
        found("one call a file, by the same route", same_route["seconds"]),
        found("one call a file, on Atlas's own port", direct["seconds"]),
        Comparison("Memory after 20,000 files", many["megabytes"], "5,000 files", few["megabytes"], 1.25, " MB"),
    ]
