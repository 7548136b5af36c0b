"""The operator's side of a lab. Only starting and removing one need root."""

import json
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

from dmsctl.errors import Failure
from dmsctl.lab.state import LabFolder
from dmsctl.root import as_root, module_as_root

_PROGRAMS = {
    "systemd-nspawn": "systemd-container",
    "mmdebstrap": "mmdebstrap",
    "ip": "iproute2",
    "ssh": "openssh-client",
}


def why_no_lab() -> str | None:
    """Return the reason that this machine cannot host a lab, if there is one."""
    if sys.platform != "linux" or os.uname().machine != "x86_64":
        return "it needs Linux on x86-64"
    path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
    if missing := [package for program, package in _PROGRAMS.items() if not shutil.which(program, path=path)]:
        return f"these packages are missing: {' '.join(missing)}"
    if not Path("/dev/loop-control").exists():
        return "the kernel offers no loop devices"
    if os.geteuid() and not shutil.which("sudo"):
        return "it needs root or sudo"
    trial = subprocess.run(as_root(["unshare", "--mount", "--net", "--pid", "--fork", "true"]), capture_output=True)
    return f"it may not make namespaces ({trial.stderr.decode().strip()})" if trial.returncode else None


def require_machine() -> None:
    if reason := why_no_lab():
        raise Failure(f"This machine cannot host a lab: {reason}.")


def _connect(lab: LabFolder) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(lab.control_socket))
    except FileNotFoundError, ConnectionRefusedError:
        connection.close()
        return None
    except PermissionError:
        raise Failure(f"The lab in {lab.path} was started by another user.") from None
    return connection


def supervisor_pid(lab: LabFolder) -> int | None:
    if not (connection := _connect(lab)):
        return None
    with connection:
        return int(struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])


def request(lab: LabFolder, verb: str, **arguments: Any) -> Any:
    if not (connection := _connect(lab)):
        raise Failure("The lab is not running.\n  Start it with dmsctl apply.")
    with connection:
        connection.sendall(json.dumps({"verb": verb, **arguments}).encode() + b"\n")
        reply = json.loads(connection.makefile().readline() or '{"error": "The lab stopped."}')
    if "error" in reply:
        raise Failure(f"{reply['error']}\n  The lab's log is {lab.log}.")
    return reply["result"]


def running_guests(lab: LabFolder) -> list[str]:
    return list(request(lab, "running")) if supervisor_pid(lab) else []


def start(lab: LabFolder) -> None:
    if supervisor_pid(lab):
        return
    require_machine()
    _administer("start", lab, str(os.getuid()))


def remove(lab: LabFolder) -> None:
    if lab.path.exists():
        _administer("remove", lab)


def _administer(verb: str, lab: LabFolder, *arguments: str) -> None:
    command = module_as_root("dmsctl.lab.admin", verb, str(lab.path), *arguments)
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"Could not {verb} the lab:\n{done.stderr.strip()}")
