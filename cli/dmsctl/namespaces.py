"""The two namespace calls that Python's os module has only from 3.12 on."""

import ctypes
import os
from pathlib import Path

_NEW_MOUNTS, _NEW_NETWORK = 0x00020000, 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)


def enter_network(namespace: Path) -> None:
    """Move the calling thread into a network namespace."""
    with namespace.open() as file:
        _check(_libc.setns(file.fileno(), _NEW_NETWORK))


def unshare_mounts() -> None:
    _check(_libc.unshare(_NEW_MOUNTS))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
