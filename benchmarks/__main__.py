"""Usage: python -m benchmarks [lab] [cloud]. Each builds what it needs, and removes it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import converging, provisioning, transfers
from benchmarks.comparison import Comparison
from dmsctl.process import run

SMALL = Path(__file__).parent.parent / "inventories/lab/platform.yml"


def on_a_lab(scratch: Path) -> Iterator[Comparison]:
    (folder := scratch / "bench").mkdir()
    shutil.copy(SMALL, folder)
    try:
        run("dmsctl", "apply", "-e", folder)
        yield from converging.compare(folder)
        yield from transfers.compare(folder)
    finally:
        run("dmsctl", "destroy", "-e", folder, "--yes")


SUITES = {"lab": on_a_lab, "cloud": provisioning.compare}

print("| Measure | Ours | Peer | Peer's figure | Ratio | Target | |\n|---|---|---|---|---|---|---|", flush=True)
for suite in sys.argv[1:] or SUITES:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch  # the keys to its secrets go with it
        for comparison in SUITES[suite](Path(scratch)):
            print(comparison.as_row(), flush=True)
