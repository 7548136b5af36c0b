"""How long a run that changes nothing takes."""

from functools import partial
from pathlib import Path

from benchmarks.comparison import Comparison, medians, seconds_of


def compare(folder: Path) -> list[Comparison]:
    took = medians(
        {
            "ping": partial(seconds_of, "ansible", "-i", folder, "all", "-m", "ping"),
            "apply": partial(seconds_of, "dmsctl", "apply", "-e", folder),
            "playbook": partial(seconds_of, "ansible-playbook", "-i", folder, "dms.platform.site"),
            "status": partial(seconds_of, "dmsctl", "status", "-e", folder),
        }
    )
    ping = ("`ansible all -m ping`", took["ping"])
    return [
        Comparison("`dmsctl apply`, no change", took["apply"], *ping, at_most=15),
        Comparison("`ansible-playbook`, no change", took["playbook"], *ping, at_most=15),
        Comparison("`dmsctl status`", took["status"], *ping, at_most=3),
    ]
