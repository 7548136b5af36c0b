"""Every process of a lab is in the lab's control group, which is how `destroy` finds them all."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from dmsctl.errors import Failure

# Outside `cpu`, the kernel shares the cores out by session, and every unit of every host is a session.
_HIERARCHIES = [Path("/sys/fs/cgroup", name) for name in ("", "unified", "systemd", "cpu")]


def _folders(group: str) -> list[Path]:
    return [hierarchy / f"dmsctl-{group}" for hierarchy in _HIERARCHIES if (hierarchy / "cgroup.procs").exists()]


def join(group: str) -> None:
    for folder in _folders(group):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "cgroup.procs").write_text("0")


def joining(group: str) -> list[str]:
    """Return the words that run the command after them in a control group."""
    script = 'while [ "$1" != -- ]; do mkdir -p "$1"; echo 0 > "$1/cgroup.procs"; shift; done; shift; exec "$@"'
    return ["sh", "-ec", script, "sh", *map(str, _folders(group)), "--"]


def kill(group: str) -> None:
    deadline = time.monotonic() + 120
    while folders := [Path(path) for top in _folders(group) for path, _, _ in os.walk(top, topdown=False)]:
        if time.monotonic() > deadline:
            raise Failure(f"Processes in {folders[0]} do not end.")
        for folder in folders:
            with suppress(OSError):  # a group stays busy until its last process is gone
                for pid in map(int, (folder / "cgroup.procs").read_text().split()):
                    if pid:  # 0 stands for a process outside our PID namespace
                        os.kill(pid, signal.SIGKILL)
                folder.rmdir()
        time.sleep(0.02)
