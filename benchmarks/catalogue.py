"""How fast the catalogue takes in a burst of new files, and in how much memory."""

import json
from pathlib import Path

from benchmarks.comparison import Comparison
from dmsctl.process import run

_ON_THE_HOST = Path(__file__).with_name("catalogue_burst.py")


def compare(folder: Path) -> list[Comparison]:
    def burst(contestant: str, files: int) -> dict[str, float]:
        command = ("python3", "-B", "-", contestant, str(files))
        return dict(
            json.loads(run("dmsctl", "ssh", "-e", folder, "nn-1", "--", *command, stdin=_ON_THE_HOST.read_text()))
        )

    for contestant in ("one-by-one", "catalogue"):  # warms Atlas up for both
        burst(contestant, 2000)
    few, ours, peer, many = (
        burst(*how)
        for how in (("catalogue", 5000), ("catalogue", 10_000), ("one-by-one", 10_000), ("catalogue", 40_000))
    )
    return [
        Comparison("10,000 new files found", ours["seconds"], "one REST call a file", peer["seconds"], at_most=0.2),
        Comparison("Memory, 40,000 files", many["megabytes"], "5,000 files", few["megabytes"], 1.25, unit=" MB"),
    ]
