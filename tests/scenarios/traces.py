"""What a lab could leave on this machine."""

import subprocess
from contextlib import suppress
from pathlib import Path

from dmsctl.lab.state import LABS


def command_lines():
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):  # the process has ended
            yield file.read_bytes().replace(b"\0", b" ").decode(errors="replace")


def traces_of(name):
    lab = f"{LABS}/{name}-"
    listings = [subprocess.getoutput(line) for line in ("/sbin/losetup --list", "cat /proc/mounts")]
    return [
        *LABS.glob(f"{name}-*"),
        *Path("/sys/fs/cgroup").glob(f"dmsctl-{name}-*"),
        *Path("/sys/fs/cgroup").glob(f"*/dmsctl-{name}-*"),
        *(line for listing in listings for line in listing.splitlines() if f"/{name}-" in line),
        *(line for line in command_lines() if lab in line),
    ]
