"""This machine as one side of a transfer. The platform can touch only what the command named."""

import glob
import hashlib
import os
import re
import socket
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dms_transfer.errors import BadInput

_CHUNK = 1 << 20
_PART = re.compile(r"\.dms-[0-9a-f]+\._COPYING_")
_OUTSIDE = PermissionError(0, "That is not part of this transfer")


def is_local(place: str) -> bool:
    return not re.match(r"[A-Za-z][A-Za-z0-9]+:", place)


@dataclass(frozen=True)
class LocalFiles:
    typed: str
    is_target: bool

    def __post_init__(self) -> None:
        if not self.typed:
            raise BadInput("A place is empty.")
        if not self.is_target and not self._named.exists() and self._root == self._named:
            raise BadInput(f"{self.typed} does not exist.")

    @property
    def _named(self) -> Path:
        return Path(os.path.normpath(Path(self.typed).expanduser().absolute()))

    @property
    def _root(self) -> Path:
        """For a pattern, the folder above its first wildcard."""
        if self.is_target or self._named.exists():
            return self._named
        return next(
            path for path in (self._named, *self._named.parents) if not glob.has_magic(str(path)) or path.exists()
        )

    @property
    def address(self) -> str:
        machine = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())
        return f"local:{machine}{self._named}{'/' * self.typed.endswith('/')}"

    def _allowed(self, text: str, writing: bool = False, folder: bool = False) -> Path:
        path, root = Path(text), self._root
        # A file is written beside the place that it is to have.
        is_beside = self.is_target and path.parent == root.parent and _PART.fullmatch(path.name)
        is_inside = path.is_relative_to(root) or is_beside or (folder and path == root.parent)
        if ".." in path.parts or not is_inside or (writing and not self.is_target):
            raise _OUTSIDE
        return path

    def stat(self, path: str) -> dict[str, Any] | None:
        try:
            return _entry(path, self._allowed(path, folder=True).stat())
        except (FileNotFoundError, NotADirectoryError):
            return None

    def children(self, path: str) -> list[dict[str, Any]]:
        """A link to a file stands for the file. One to a folder could lead in a circle."""
        with os.scandir(self._allowed(path)) as found:
            return [_entry(child.path, child.stat(follow_symlinks=child.is_file())) for child in found]

    def read(self, path: str, offset: int) -> Iterator[bytes]:
        return _chunks(self._part(path) if self.is_target else self._allowed(path), offset)

    def sha256(self, path: str) -> str:
        digest = hashlib.sha256()
        for chunk in _chunks(self._allowed(path), 0):
            digest.update(chunk)
        return digest.hexdigest()

    def make_folder(self, path: str) -> None:
        self._allowed(path, writing=True, folder=True).mkdir(parents=True, exist_ok=True)

    def write(self, path: str, chunks: Iterable[bytes], offset: int, mode: int | None) -> None:
        with self._part(path).open("r+b" if offset else "wb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode & 0o777)
            file.seek(offset)
            file.writelines(chunks)

    def rename(self, path: str, name: str) -> None:
        self._part(path).replace(self._allowed(name, writing=True))

    def remove(self, path: str) -> None:
        self._part(path).unlink(missing_ok=True)

    def _part(self, text: str) -> Path:
        if not _PART.fullmatch((path := self._allowed(text, writing=True)).name):
            raise _OUTSIDE
        return path


def _chunks(path: Path, offset: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(offset)
        yield from iter(lambda: file.read(_CHUNK), b"")


def _entry(path: str, found: os.stat_result) -> dict[str, Any]:
    if not stat.S_ISREG(found.st_mode):
        return {"path": path, "kind": "folder" if stat.S_ISDIR(found.st_mode) else "other"}
    stamp = f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
    return {"path": path, "kind": "file", "size": found.st_size, "stamp": stamp, "mode": found.st_mode & 0o777}
