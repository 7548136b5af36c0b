"""How long a run that changes nothing takes."""

import subprocess
import time
from functools import partial
from pathlib import Path

from benchmarks.comparison import Comparison, medians


def _seconds(*command: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    return time.perf_counter() - started


def compare(folder: Path) -> list[Comparison]:
    took = medians(
        {
            "ping": partial(_seconds, "ansible", "-i", folder, "all", "-m", "ping"),
            "apply": partial(_seconds, "dmsctl", "apply", "-e", folder),
            "playbook": partial(_seconds, "ansible-playbook", "-i", folder, "dms.platform.site"),
            "status": partial(_seconds, "dmsctl", "status", "-e", folder),
        }
    )
    ping = ("`ansible all -m ping`", took["ping"])
    return [
        Comparison("`dmsctl apply`, no change", took["apply"], *ping, at_most=15),
        Comparison("`ansible-playbook`, no change", took["playbook"], *ping, at_most=15),
        Comparison("`dmsctl status`", took["status"], *ping, at_most=3),
    ]
