"""One file, from a source to a target: checked, and whole or not at all."""

import asyncio
import hashlib
import posixpath
import stat
from contextlib import aclosing
from dataclasses import dataclass, replace

from .errors import Changed, Damaged
from .journal import Journal
from .places.ckan import Ckan
from .places.hdfs import Hdfs
from .places.place import MB, Chunks, Digests, Entry, FileSystem, Place, Target
from .selection import PART_ENDING, together

LINKED = ""
"""The digest of a file that was linked to, and so never read."""

_SMALL, _MARK_EVERY = MB, 8 * MB


@dataclass
class Copy:
    source: Place
    target: Target
    journal: Journal
    file: Entry
    path: str
    existing: Entry | None
    _counted: int = 0

    async def run(self) -> None:
        try:
            if isinstance(self.source, Hdfs) and isinstance(self.target, Ckan) and self.target.would_link(self.file):
                is_new = await self.target.link(self.path, self.file)
                self.journal.take(self.file, self.path, self.file.size or 0, LINKED, skipped=not is_new)
            elif sha256 := await self._already_there():
                self.journal.take(self.file, self.path, self.file.size or 0, sha256, skipped=True)
            else:
                size, sha256 = await self._send()
                self.journal.take(self.file, self.path, size, sha256, skipped=False)
        finally:
            self.journal.under_way -= self._counted

    async def _already_there(self) -> str | None:
        if not self.existing or (self.existing.kind, self.existing.size) != ("file", self.file.size):
            return None
        ours, theirs = await together(self._sha256_at_source(), self.target.sha256(self.existing))
        return ours if ours == theirs else None

    async def _sha256_at_source(self) -> str:
        known = self.file.stamp and not self.source.coarse_stamps and self.journal.sha256_of(self.file)
        return known or await self.source.sha256(self.file)

    async def _send(self) -> tuple[int, str]:
        if isinstance(self.target, FileSystem):
            return await self._write(self.target)
        assert isinstance(self.target, Ckan)
        async with aclosing(await self._read(digests := Digests(), 0)) as chunks:
            await self.target.upload(self.path, chunks, self.file.size, digests)
        if not await self.target.holds(self.path, digests):
            raise Damaged
        return digests.size, digests.sha256

    async def _write(self, target: FileSystem) -> tuple[int, str]:
        (part, offset), digests = await self._part(target), Digests()
        if offset and self.source.costly_to_reread:
            offset = (digests := await self._digests_so_far(target, part, offset)).size
        is_whole = digests.size == offset
        self._count(offset)
        # A file that was private stays so.
        mode = self.existing.mode | stat.S_IWUSR if self.existing and self.existing.mode is not None else None
        async with aclosing(await self._read(digests, offset, part)) as chunks:
            await target.write(part, chunks, offset, self.file.size, mode)
        if is_whole:
            size, sha256, is_right = digests.size, digests.sha256, await target.holds(part, digests)
        else:
            size, written = offset + digests.size, replace(self.file, path=part, stamp="")
            sha256, theirs = await together(self.source.sha256(self.file), target.sha256(written))
            is_right = sha256 == theirs
        if not is_right:
            await target.remove(part)
            raise Damaged
        await target.rename(part, self.path, replace=self.existing is not None)
        self.journal.part_is_gone(part)
        return size, sha256

    async def _digests_so_far(self, target: FileSystem, part: str, length: int) -> Digests:
        """The source has no checksum, so what is there is checked against a note of what was sent."""
        mark, crc32c = self.journal.mark_before(part, length)
        wanted = length if target.appends_only else mark
        digests = await Digests().add_all(_first(target.read(Entry(part, "file", wanted)), wanted))
        return digests if target.appends_only or digests.crc32c == crc32c else Digests()

    async def _part(self, target: FileSystem) -> tuple[str, int]:
        """Return the name to write under, and how much of it an earlier attempt has left."""
        identity = repr((self.journal.transfer, self.path, self.file.stamp)).encode()
        name = f".dms-{hashlib.sha256(identity).hexdigest()[:24]}{PART_ENDING}"
        part = posixpath.join(posixpath.dirname(self.path), name)
        found = self.journal.begin_part(part) and self.file.stamp and await target.stat(part)
        offset = (found.size or 0) - target.holes if found else 0
        return part, offset if _SMALL < offset < (self.file.size or 0) else 0

    async def _read(self, digests: Digests, offset: int, part: str = "") -> Chunks:
        """A small file is read first, so that it does not stand open at the target while it is on its way."""
        chunks = self._checked(digests, offset, part)
        if self.file.size is None or self.file.size > _SMALL:
            return chunks
        return _just(b"".join([chunk async for chunk in chunks]))

    async def _checked(self, digests: Digests, offset: int, part: str) -> Chunks:
        """It fails before it ends, so that no target takes a wrong file for whole."""
        theirs = None if offset else asyncio.ensure_future(self.source.own_sha256(self.file))
        try:
            async with aclosing(self.source.read(self.file, offset)) as chunks:
                async for chunk in chunks:
                    if self.file.size is not None and (offset := offset + len(chunk)) > self.file.size:
                        raise Changed("It is longer than it was listed.")
                    digests.add(chunk)
                    self._count(len(chunk))
                    if part and self.source.costly_to_reread and digests.size % _MARK_EVERY < len(chunk):
                        self.journal.mark(part, digests.size, digests.crc32c)
                    yield chunk
            if self.file.size not in (None, offset):
                raise Changed("It is shorter than it was listed.")
            if theirs and await theirs not in (None, digests.sha256):
                raise Changed("It changed while it was read.")
        finally:
            if theirs:
                theirs.cancel()
                await asyncio.gather(theirs, return_exceptions=True)

    def _count(self, size: int) -> None:
        self._counted += size
        self.journal.under_way += size


async def _just(content: bytes) -> Chunks:
    if content:
        yield content


async def _first(chunks: Chunks, size: int) -> Chunks:
    async with aclosing(chunks):
        async for chunk in chunks:
            yield chunk[:size]
            if (size := size - len(chunk)) <= 0:
                return
