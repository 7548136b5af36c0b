"""The root part of `dmsctl exec`: joins the lab's network, swaps /etc/hosts, and becomes the user again."""

import json
import os
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, NoReturn

from dmsctl.process import run


class Request(NamedTuple):
    command: list[str]
    variables: dict[str, str]
    network: str | None
    hosts: str
    uid: int
    gid: int
    groups: list[int]


def become(command: list[str], variables: Mapping[str, str] = os.environ) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a program would inherit that
    try:
        os.execvpe(command[0], command, variables)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)


def enter_network(namespace: Path) -> None:
    """Move the calling thread into a network namespace."""
    with namespace.open() as file:
        os.setns(file, os.CLONE_NEWNET)


def main(file: Path) -> NoReturn:
    request = Request(*json.loads(file.read_bytes()))
    file.unlink()
    if request.network:
        enter_network(Path(request.network))
    os.unshare(os.CLONE_NEWNS)
    run("mount", "--make-rslave", "/")
    run("mount", "--bind", request.hosts, "/etc/hosts")
    os.setgroups(request.groups)
    os.setgid(request.gid)
    os.setuid(request.uid)
    become(request.command, request.variables)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
