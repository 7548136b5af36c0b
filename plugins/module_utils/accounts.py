"""The services' accounts on a host. One that was deleted gets its numbers back, and so its files and processes."""

from __future__ import annotations

import grp
import pwd
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .host import Host
from .ledger import Ledger
from .process import run

_LEDGER = Ledger("host")  # services share accounts


def converge_account(host: Host, ledger: Ledger, name: str) -> None:
    if not _finds(pwd.getpwnam, name) and host.change(f"account {name}", "create"):
        ledger.note("account", name)
        if not _finds(grp.getgrnam, name):
            run("groupadd", "--system", *_asking_for("--gid", group_id, name), name)
        closed = ("--home-dir=/nonexistent", "--shell=/usr/sbin/nologin")
        run("useradd", "--system", f"--gid={name}", *_asking_for("--uid", user_id, name), *closed, name)
    if not host.check:
        account = pwd.getpwnam(name)
        _LEDGER.note(f"uid of {name}", account.pw_uid)
        _LEDGER.note(f"gid of {name}", account.pw_gid)


def converge_membership(host: Host, name: str, groups: list[str]) -> None:
    joined = {group.gr_name for group in grp.getgrall() if name in group.gr_mem}
    for group in groups:
        if group not in joined and host.change(f"{name} in group {group}", "create"):
            run("usermod", "--append", "--groups", group, name)


def user_id(name: str) -> int:
    """Return the number that it has or will get back. With neither, raise KeyError."""
    found = _finds(pwd.getpwnam, name)
    return int(found.pw_uid) if found else _former("uid", name, pwd.getpwuid)


def group_id(name: str) -> int:
    found = _finds(grp.getgrnam, name)
    return int(found.gr_gid) if found else _former("gid", name, grp.getgrgid)


def names_of(uid: int, gid: int) -> tuple[str, str]:
    user, group = _finds(pwd.getpwuid, uid), _finds(grp.getgrgid, gid)
    return user.pw_name if user else str(uid), group.gr_name if group else str(gid)


def _former(kind: str, name: str, holder: Callable[[int], object]) -> int:
    for number in map(int, reversed(_LEDGER.entries(f"{kind} of {name}"))):
        if not _finds(holder, number):
            return number
    raise KeyError(f"There is no account or group {name}.")


def _asking_for(option: str, number: Callable[[str], int], name: str) -> list[str]:
    return [f"{option}={found}"] if (found := _finds(number, name)) else []


def _finds(look_up: Callable[[Any], Any], key: object) -> Any:
    with suppress(KeyError):
        return look_up(key)
    return None
