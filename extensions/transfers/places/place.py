"""What a transfer needs of a source and of a target."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from typing import Any, Literal

import google_crc32c

from ..rules import End

MB = 1 << 20
WINDOW = 32 * MB
"""The most that is under way of one file."""

Chunks = AsyncGenerator[bytes]


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    kind: Literal["file", "folder", "other"]
    size: int | None = None
    stamp: str = ""
    """It changes when the content does. Empty if the place does not say."""
    mode: int | None = None


class Digests:
    def __init__(self) -> None:
        self._sha256, self.crc32c, self.size = hashlib.sha256(), 0, 0

    def add(self, chunk: bytes) -> None:
        self._sha256.update(chunk)
        self.crc32c, self.size = google_crc32c.extend(self.crc32c, chunk), self.size + len(chunk)

    async def add_all(self, chunks: Chunks) -> "Digests":
        async with aclosing(chunks):
            async for chunk in chunks:
                self.add(chunk)
        return self

    @property
    def sha256(self) -> str:
        return self._sha256.hexdigest()


class Place(ABC):
    files_at_once = 64
    wildcards = "*?["
    coarse_stamps = False
    """A file can change and keep its stamp."""
    shows_unfinished = True
    """A file that is still being written looks like any other."""
    costly_to_reread = False

    def __init__(self, end: End, user: str, settings: dict[str, Any]) -> None:
        self.end, self.user, self.settings = end, user, settings

    @abstractmethod
    async def open(self, cleanup: AsyncExitStack) -> str:
        """Connect, and return the path that the address stands for."""

    async def widen(self) -> None:
        """Prepare for a lot of data."""
        return

    @abstractmethod
    async def stat(self, path: str) -> Entry | None: ...

    @abstractmethod
    async def children(self, folder: str) -> list[Entry]: ...

    async def described(self, listed: Entry) -> Entry | None:
        """Add what `children` left out."""
        return listed

    @abstractmethod
    def read(self, file: Entry, offset: int = 0) -> Chunks:
        """Raise Changed where the place can tell."""

    async def own_sha256(self, file: Entry) -> str | None:
        """Return the digest, if the place can work it out without sending the file."""
        return None

    async def sha256(self, file: Entry) -> str:
        return await self.own_sha256(file) or (await Digests().add_all(self.read(file))).sha256


class Target(Place):
    @abstractmethod
    async def make_folder(self, path: str) -> None: ...

    async def holds(self, path: str, digests: Digests) -> bool:
        return await self.sha256(Entry(path, "file", digests.size)) == digests.sha256


class FileSystem(Target):
    """A target where a file is written under another name, and renamed when it is whole."""

    holes = 0
    """How much of an interrupted file's end cannot be trusted."""
    appends_only = False
    """A file can go on only at its end, and the place has checksums of its own for the rest."""

    @abstractmethod
    async def write(self, path: str, chunks: Chunks, offset: int, size: int | None, mode: int | None) -> None: ...

    @abstractmethod
    async def rename(self, path: str, name: str, replace: bool) -> None: ...

    @abstractmethod
    async def remove(self, path: str) -> None:
        """It is no mistake if the file is gone."""
