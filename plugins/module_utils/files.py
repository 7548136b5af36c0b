"""Folders and files."""

from __future__ import annotations

import base64
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from . import accounts
from .comparing import contrasted
from .host import Host, naming
from .ledger import Ledger
from .paths import DATA_ROOT
from .process import Refusal, run
from .unseen import volume_is_away


def converge_directory(host: Host, ledger: Ledger, spec: dict[str, Any], has_volume: bool) -> None:
    path = Path(spec["path"])
    holds_data = path.is_relative_to(DATA_ROOT)
    if holds_data and volume_is_away(host):
        return
    with naming(path):
        if path.is_dir():
            if holds_data and not host.check:
                ledger.note("tree", path)  # the volume may be older than this host's ledger
            if (differences := _access_differences(path, spec)) and host.change(path, "update", differences):
                if holds_data:
                    _follow_renumbering(path, spec)
                _set_access(path, spec)
        elif holds_data and path.is_symlink():  # an empty folder in its place would pass for lost data
            raise Refusal(f"{path} is a link to {path.readlink()}, which is no folder.\n  Put the data back.")
        elif host.change(path, "create", _obstacle(path)):
            if has_volume and holds_data and not os.path.ismount(DATA_ROOT):
                raise Refusal(f"{path} belongs on the volume, which is not mounted.\n  Apply the host role too.")
            make_parents(path)
            ledger.note("tree", path)
            if os.path.lexists(path):
                set_aside(path)
            path.mkdir(mode=0o700)
            _set_access(path, spec)


def converge_file(host: Host, ledger: Ledger, spec: dict[str, Any]) -> None:
    path = Path(spec["path"])
    with naming(path):
        if spec["link"]:
            if not (path.is_symlink() and str(path.readlink()) == spec["link"]):
                _replace(host, ledger, path, spec, b"", _obstacle(path))
            return
        content = base64.b64decode(spec["content"])
        before = path.read_bytes() if path.is_file() and not path.is_symlink() else None
        differences = _obstacle(path) if before is None else _access_differences(path, spec)
        if before != content:
            if host.module._diff and not spec["secret"]:
                with suppress(UnicodeDecodeError):  # a key store has no lines to show
                    texts = {"before": (before or b"").decode(), "after": content.decode()}
                    host.diffs.append({"before_header": str(path), "after_header": str(path), **texts})
            _replace(host, ledger, path, spec, content, differences if before is None else ["content", *differences])
        elif differences and host.change(path, "update", differences):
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


def set_aside(path: Path) -> None:
    """Somebody else made it, so it is not ours to delete."""
    names = (path.with_name(f"{path.name}.set-aside-{number}") for number in count(1))
    path.rename(next(name for name in names if not os.path.lexists(name)))


def _obstacle(path: Path) -> list[str]:
    if path.is_symlink():
        return [f"it is a link to {path.readlink()}"]
    return [f"it is a {'folder' if path.is_dir() else 'file'}"] if path.exists() else []


def _replace(
    host: Host, ledger: Ledger, path: Path, spec: dict[str, Any], content: bytes, differences: Sequence[str]
) -> None:
    if not host.change(path, "update" if path.is_file() else "create", differences):
        return
    make_parents(path)
    if path.is_dir() and not path.is_symlink():
        set_aside(path)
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
    return accounts.user_id(spec["owner"]), accounts.group_id(spec["group"]), int(spec["mode"], 8)


def _access_differences(path: Path, spec: dict[str, Any]) -> list[str]:
    status = path.stat()
    mode = stat.S_IMODE(status.st_mode)
    with suppress(KeyError):  # in check mode, the account may not exist yet
        if (status.st_uid, status.st_gid, mode) == _wanted_access(spec):
            return []
    owner, group = accounts.names_of(status.st_uid, status.st_gid)
    wanted = {"owner": spec["owner"], "group": spec["group"], "mode": spec["mode"].zfill(4)}
    return contrasted({"owner": owner, "group": group, "mode": f"{mode:04o}"}, wanted)


def _set_access(path: Path, spec: dict[str, Any]) -> None:
    owner, group, mode = _wanted_access(spec)
    os.chown(path, owner, group)
    path.chmod(mode)
