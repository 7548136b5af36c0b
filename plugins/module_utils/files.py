"""Accounts, folders and files."""

from __future__ import annotations

import base64
import grp
import os
import pwd
import stat
from pathlib import Path
from typing import Any

from .host import Host, naming
from .ledger import Ledger
from .paths import DATA_ROOT
from .process import Refusal, run


def converge_account(host: Host, ledger: Ledger, name: str) -> None:
    try:
        pwd.getpwnam(name)
    except KeyError:
        if host.change(f"account {name}", "create"):
            ledger.note("account", name)
            run(
                "useradd",
                "--system",
                "--user-group",
                "--home-dir=/nonexistent",
                "--shell=/usr/sbin/nologin",
                name,
            )


def converge_membership(host: Host, name: str, groups: list[str]) -> None:
    joined = {group.gr_name for group in grp.getgrall() if name in group.gr_mem}
    for group in groups:
        if group not in joined and host.change(f"{name} in group {group}", "create"):
            run("usermod", "--append", "--groups", group, name)


def converge_directory(host: Host, ledger: Ledger, spec: dict[str, Any], has_volume: bool) -> None:
    path = Path(spec["path"])
    with naming(path):
        if path.is_dir():
            holds_data = path.is_relative_to(DATA_ROOT)
            if holds_data and not host.check:
                ledger.note("tree", path)  # the volume may be older than this host's ledger
            if _access_differs(path, spec) and host.change(path, "update"):
                if holds_data:
                    _follow_renumbering(path, spec)
                _set_access(path, spec)
        elif host.change(path, "create"):
            if has_volume and path.is_relative_to(DATA_ROOT) and not os.path.ismount(DATA_ROOT):
                raise Refusal(f"{path} belongs on the volume, which is not mounted.\n  Apply the host role too.")
            make_parents(path)
            ledger.note("tree", path)
            path.mkdir(mode=0o700)
            _set_access(path, spec)


def converge_file(host: Host, ledger: Ledger, spec: dict[str, Any]) -> None:
    path = Path(spec["path"])
    with naming(path):
        if spec["link"]:
            if not (path.is_symlink() and str(path.readlink()) == spec["link"]):
                _replace(host, ledger, path, spec, b"")
            return
        content = base64.b64decode(spec["content"])
        before = path.read_bytes() if path.is_file() and not path.is_symlink() else None
        if before != content:
            if host.module._diff and not spec["secret"]:
                texts = [(data or b"").decode(errors="replace") for data in (before, content)]
                headers = {"before_header": str(path), "after_header": str(path)}
                host.diffs.append({**headers, "before": texts[0], "after": texts[1]})
            _replace(host, ledger, path, spec, content)
        elif _access_differs(path, spec) and host.change(path, "update"):
            _set_access(path, spec)


def put_back(host: Host, ledger: Ledger, path: Path) -> None:
    """A file that we never wrote stays as it is."""
    if str(path) in ledger.entries("file") and host.change(path, "revert"):
        ledger.put_back(path)
        ledger.forget("file", path)
        ledger.original(path).unlink(missing_ok=True)


def write_file(host: Host, ledger: Ledger, path: Path, text: str) -> None:
    spec = {"path": path, "link": None, "secret": False, "owner": "root", "group": "root", "mode": "0644"}
    converge_file(host, ledger, {**spec, "content": base64.b64encode(text.encode())})


def _replace(host: Host, ledger: Ledger, path: Path, spec: dict[str, Any], content: bytes) -> None:
    if not host.change(path, "update" if path.is_file() else "create"):
        return
    make_parents(path)
    ledger.note_file(path)
    draft = path.with_name(f".{path.name}.dms")
    draft.unlink(missing_ok=True)
    if spec["link"]:
        draft.symlink_to(spec["link"])
    else:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _set_access(draft, spec)
    draft.replace(path)


def _follow_renumbering(folder: Path, spec: dict[str, Any]) -> None:
    """A volume outlives its server, and the next one numbers its accounts differently."""
    found, (owner, group, _) = folder.stat(), _wanted_access(spec)
    if found.st_uid not in (owner, 0):
        # The folder itself changes last, so that a killed run starts over.
        inside = ("find", folder, "-xdev", "-mindepth", "1")
        for test, old, new in (("-uid", found.st_uid, owner), ("-gid", found.st_gid, f":{group}")):
            run(*inside, test, old, "-exec", "chown", "--no-dereference", new, "{}", "+")


def make_parents(path: Path) -> None:
    for parent in reversed(path.parents):
        if not parent.exists():
            Ledger("host").note("folder", parent)  # services share such folders
            parent.mkdir()


def _wanted_access(spec: dict[str, Any]) -> tuple[int, int, int]:
    return pwd.getpwnam(spec["owner"]).pw_uid, grp.getgrnam(spec["group"]).gr_gid, int(spec["mode"], 8)


def _access_differs(path: Path, spec: dict[str, Any]) -> bool:
    found = path.stat()
    try:
        return (found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) != _wanted_access(spec)
    except KeyError:  # in check mode, the account may not exist yet
        return True


def _set_access(path: Path, spec: dict[str, Any]) -> None:
    owner, group, mode = _wanted_access(spec)
    os.chown(path, owner, group)
    path.chmod(mode)
