"""Who holds a lock, in a form that lets the same machine tell when that run has died."""

import getpass
import hashlib
import os
import socket
from pathlib import Path
from typing import NamedTuple, Self


class Holder(NamedTuple):
    who: str
    run: str

    @classmethod
    def of(cls, pid: int) -> Self:
        return cls(f"{getpass.getuser()}@{socket.gethostname()}", _identity(pid))

    def has_ended(self) -> bool:
        """A run on another machine may be alive; its lock has to expire."""
        machine, pid, _ = self.run.split(":")
        if machine != _identity(os.getpid()).split(":")[0]:
            return False
        try:
            return _identity(int(pid)) != self.run
        except FileNotFoundError, ProcessLookupError:
            return True


def _identity(pid: int) -> str:
    state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    machine = Path("/proc/sys/kernel/random/boot_id").read_text() + str(Path("/proc/self/ns/pid").readlink())
    started = "ended" if state == "Z" else fields[18]
    return f"{hashlib.sha256(machine.encode()).hexdigest()[:16]}:{pid}:{started}"
