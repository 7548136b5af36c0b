"""Usage: python -m benchmarks [SUITE ...], with names from SUITES. Each builds what it needs."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import (
    catalogue,
    converging,
    first_apply,
    gateway,
    lasting,
    moving,
    provisioning,
    restoring,
    scale,
    startup,
    transfers,
    whole_lab,
)
from benchmarks.comparison import Comparison
from dmsctl.process import run

INVENTORIES = Path(__file__).parent.parent / "inventories"


def on_a_lab(
    file: Path, measures: Iterable[Callable[[Path], Iterable[Comparison]]], scratch: Path
) -> Iterator[Comparison]:
    (folder := scratch / "bench").mkdir()
    shutil.copy(file, folder / "platform.yml")
    try:
        run("dmsctl", "apply", "-e", folder)
        for measure in measures:
            yield from measure(folder)
    finally:
        run("dmsctl", "destroy", "-e", folder, "--yes")


SUITES: dict[str, Callable[[Path], Iterator[Comparison]]] = {
    "startup": startup.compare,
    "large-files": startup.growth,
    "small": partial(on_a_lab, INVENTORIES / "small/platform.yml", [transfers.compare]),
    "whole-lab": partial(
        on_a_lab, INVENTORIES / "lab/platform.yml", [first_apply.compare, whole_lab.compare, converging.compare]
    ),
    "scale": partial(on_a_lab, INVENTORIES / "lab/platform.yml", [scale.compare]),
    "catalogue": partial(on_a_lab, Path(__file__).with_name("catalogue.yml"), [catalogue.compare]),
    "moving": moving.compare,
    "restoring": restoring.compare,
    "failover": lasting.failover,
    "growth": lasting.growth,
    "gateway": gateway.compare,
    "cloud": provisioning.compare,
}

print("| Measure | Ours | Peer | Peer's figure | Ratio | Target | |\n|---|---|---|---|---|---|---|", flush=True)
for suite in sys.argv[1:] or SUITES:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch  # the keys to its secrets go with it
        for comparison in SUITES[suite](Path(scratch)):
            print(comparison.as_row(), flush=True)
