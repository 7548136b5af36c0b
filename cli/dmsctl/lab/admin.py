"""The two things that need root: starting a lab's supervisor, and removing a lab."""

import fcntl
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from dmsctl.errors import Failure
from dmsctl.lab import cgroups
from dmsctl.lab.client import supervisor_pid
from dmsctl.lab.state import LABS, LabFolder


def start(lab: LabFolder, owner: str, module: str = "dmsctl.lab.supervisor") -> None:
    lab.path.mkdir(parents=True, exist_ok=True)
    fcntl.flock(os.open(lab.path, os.O_RDONLY), fcntl.LOCK_EX)
    if supervisor_pid(lab):
        return
    cgroups.kill(lab.path.name)  # whatever a crash left
    cgroups.join(f"{lab.path.name}/supervisor")
    # Mounts, networks and processes all live in the supervisor's namespaces, and end with it.
    isolated = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    with lab.log.open("wb") as log:
        supervisor = subprocess.Popen(
            [*isolated, sys.executable, "-B", "-m", module, lab.path, owner],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            start_new_session=True,
        )
    while not supervisor_pid(lab):
        if supervisor.poll() is not None:
            raise Failure(lab.log.read_text())
        time.sleep(0.02)


def remove(lab: LabFolder) -> None:
    cgroups.kill(lab.path.name)
    # The layout goes last: it is how a second attempt finds a lab whose folder has moved.
    if (hosts := lab.path / "hosts").exists():
        shutil.rmtree(hosts)
    shutil.rmtree(lab.path)
    with suppress(OSError):  # other labs may be left
        LABS.rmdir()


def main(verb: str, path: str, *arguments: str) -> None:
    os.umask(0o022)
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    try:
        if verb == "start":
            start(LabFolder(Path(path)), *arguments)
        else:
            remove(LabFolder(Path(path)))
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main(*sys.argv[1:])
