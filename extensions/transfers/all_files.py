"""All the files of a transfer, many at a time. One that fails does not stop the others."""

import asyncio
import posixpath
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from .errors import Changed, Damaged, Failed
from .journal import Journal
from .one_file import Copy
from .places.ckan import Ckan
from .places.place import MB, WINDOW, Entry, Place, Target
from .selection import NoMatch, Selection, each, names_a_file, select, together

_MEMORY = 3 * WINDOW
_MANY_FILES, _MANY_BYTES = 200, 16 * MB  # worth more logins
_UNFINISHED = re.compile(r"(^|/)(\.|_temporary/)|\.(part|partial|filepart|crdownload|tmp|temp)$|~$", re.I)


class _Budget:
    """Bounds the bytes that all files together have under way."""

    def __init__(self) -> None:
        self._free, self._turn, self._freed = _MEMORY, asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def share_for(self, file: Entry) -> AsyncIterator[None]:
        share = WINDOW if file.size is None else min(file.size, WINDOW)
        async with self._turn:
            while share > self._free:
                self._freed.clear()
                await self._freed.wait()
            self._free -= share
        try:
            yield
        finally:
            self._free += share
            self._freed.set()


@dataclass
class Run:
    source: Place
    target: Target
    journal: Journal
    flat: bool
    settle: int | None
    """For a standing transfer, the seconds in which a file must not change."""
    source_has_answered: bool = False
    _budget: _Budget = field(default_factory=_Budget)
    _blocked: dict[str, str] = field(default_factory=dict)

    async def copy(self, source_path: str, target_path: str) -> None:
        selection, root = await self._select(source_path), target_path.rstrip("/") or "/"
        self.source_has_answered = True
        paths, self._existing = await self._paths(selection, target_path)
        files = {paths[name]: entry for name, entry in selection.entries.items() if entry.kind == "file"}
        others = [entry.path for entry in selection.entries.values() if entry.kind == "other"]
        if others and selection.is_one_file:
            raise Failed(f"{self.source.end.address} is a link or a special file, with no content of its own.")
        files = {path: files[path] for path in self.journal.plan(files, others, selection.unreadable)}
        if not files and (selection.is_one_file or (self.settle is not None and isinstance(self.target, Ckan))):
            return
        folders = {paths[name] for name, entry in selection.entries.items() if entry.kind == "folder"}
        folders |= {*map(posixpath.dirname, files)} | (set() if selection.is_one_file else {root})
        is_much = len(files) > _MANY_FILES or sum(file.size or 0 for file in files.values()) > _MANY_BYTES
        listed = set() if selection.is_one_file else {*map(posixpath.dirname, files)}
        await together(self._prepare(folders, listed), *(end.widen() for end in (self.source, self.target) if is_much))
        waiting = iter(files.items())

        async def work() -> None:
            for path, file in waiting:
                async with self._budget.share_for(file):
                    await self._copy_one(file, path)

        # Each upload rewrites the whole dataset.
        at_once = 1 if isinstance(self.target, Ckan) else min(self.source.files_at_once, self.target.files_at_once)
        await together(*(work() for _ in range(at_once)))

    async def _select(self, path: str) -> Selection:
        if self.settle is None:
            return await select(self.source, path, self.flat)
        try:
            first = await select(self.source, path)
        except NoMatch:
            return Selection({})
        new = {
            name: entry
            for name, entry in first.entries.items()
            if entry.kind == "file" and not _UNFINISHED.search(name) and not self.journal.has_taken(entry)
        }
        if new and self.source.shows_unfinished:
            await asyncio.sleep(self.settle)
            now = await each(self.source.stat, [entry.path for entry in new.values()])
            new = {name: entry for (name, entry), later in zip(new.items(), now, strict=True) if later == entry}
        return replace(first, entries=new)

    async def _paths(self, selection: Selection, target: str) -> tuple[dict[str, str], dict[str, Entry]]:
        """Return where each entry goes and, for a single file, what is there."""
        found = await self.target.stat(root := target.rstrip("/") or "/")
        if selection.is_one_file:
            if not (name := next(iter(selection.entries), None)):
                return {}, {}
            is_resource = isinstance(self.target, Ckan) and not found and not target.endswith("/")
            if is_resource or names_a_file(target, found, name):
                return {name: root}, {root: found} if found else {}
        if found and found.kind != "folder":
            raise Failed(f"{self.target.end.address} is not a folder.")
        paths = {name: posixpath.join(root, name) for name in selection.entries}
        inside = await each(self.target.stat, paths.values()) if selection.is_one_file and found else []
        return paths, {entry.path: entry for entry in inside if entry}

    async def _prepare(self, folders: set[str], listed: set[str]) -> None:
        """Make the folders, and see what is in those that were there."""

        async def prepare(folder: str) -> None:
            if not (found := await self.target.stat(folder)):
                await self.target.make_folder(folder)
            elif found.kind != "folder":
                raise Failed(f"The target has a file where the folder {folder!r} belongs.")
            elif folder in listed:
                self._existing.update((entry.path, entry) for entry in await self.target.children(folder))

        async def prepare_or_block(folder: str) -> None:
            try:
                await prepare(folder)
            except Failed as failure:
                self._blocked[folder] = str(failure)
                if folder not in listed:
                    self.journal.fail_unlisted(folder, str(failure))

        top, *inside = sorted(folders)
        await prepare(top)
        await each(prepare_or_block, inside)

    async def _copy_one(self, file: Entry, path: str) -> None:
        existing = self._existing.get(path)
        try:
            if cause := self._blocked.get(posixpath.dirname(path)):
                raise Failed(cause)
            existing = existing and await self.target.described(existing)
            if (
                existing
                and existing.kind != "file"
                and not (isinstance(self.target, Ckan) and self.target.is_our_link(path))
            ):
                raise Failed("The target has a folder, a link or a special file of this name.")
            try:
                await Copy(self.source, self.target, self.journal, file, path, existing).run()
            except (Changed, Damaged) as error:
                if isinstance(error, Changed) and self.settle is not None:
                    raise
                again = await self.source.stat(file.path) or file
                await Copy(self.source, self.target, self.journal, again, path, existing).run()
        except Failed as failure:
            if self.settle is not None and isinstance(failure, Changed):
                self.journal.leave(file)  # for the next look
            else:
                self.journal.fail(file.path, str(failure))
