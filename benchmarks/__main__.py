"""Usage: python -m benchmarks [FOLDER]. Without the folder of a running lab, it builds one and removes it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import converging, transfers

SMALL = Path(__file__).parent.parent / "inventories/lab/platform.yml"


def measure(folder: Path) -> None:
    print("| Measure | Ours | Peer | Peer's figure | Ratio | Target | |\n|---|---|---|---|---|---|---|")
    for comparison in (*converging.compare(folder), *transfers.compare(folder)):
        print(comparison.as_row(), flush=True)


if sys.argv[1:]:
    measure(Path(sys.argv[1]))
else:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "bench")).mkdir()
        shutil.copy(SMALL, folder)
        os.environ["XDG_CONFIG_HOME"] = scratch  # the key to its secrets goes with it
        try:
            subprocess.run(["dmsctl", "apply", "-e", folder], check=True, stdout=sys.stderr)
            measure(folder)
        finally:
            subprocess.run(["dmsctl", "destroy", "-e", folder, "--yes"], check=True, stdout=sys.stderr)
