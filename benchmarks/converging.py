"""How long the commands take on a platform that needs no change."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.comparison import Comparison, medians, seconds_of, wait_for_quiet


def compare(folder: Path) -> Iterator[Comparison]:
    commands = {
        "`dmsctl apply`, no change": (15, "dmsctl", "apply", "-e", folder),
        "`ansible-playbook`, no change": (15, "ansible-playbook", "-i", folder, "dms.platform.site"),
        "`dmsctl plan`": (15, "dmsctl", "plan", "-e", folder),
        "`dmsctl status`": (3, "dmsctl", "status", "-e", folder),
        "`dmsctl logs datanode`": (1, "dmsctl", "logs", "datanode", "-e", folder),
        "`dmsctl ssh`": (1, "dmsctl", "ssh", "nn-1", "-e", folder, "--", "true"),
        "`dmsctl exec`": (1, "dmsctl", "exec", "-e", folder, "--", "true"),
    }
    wait_for_quiet()
    took = medians(
        {
            "ping": partial(seconds_of, "ansible", "-i", folder, "all", "-m", "ping"),
            **{name: partial(seconds_of, *command) for name, (_, *command) in commands.items()},
        }
    )
    for name, (at_most, *_) in commands.items():
        yield Comparison(name, took[name], "`ansible all -m ping`", took["ping"], at_most)
