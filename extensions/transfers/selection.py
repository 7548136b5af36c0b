"""Which files a source stands for, and where each goes."""

import asyncio
import posixpath
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from .errors import Failed
from .places.place import Entry, Place

PART_ENDING = "._COPYING_"
"""As Hadoop's shell has it, so that the catalogue and other readers pass over the file."""

_DEEPEST = 100  # a server can show a folder inside itself
_LISTINGS_AT_ONCE = 16


class NoMatch(Failed):
    pass


@dataclass
class Selection:
    entries: dict[str, Entry]
    """By their names under the target."""
    is_one_file: bool = False
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why, by their paths at the source."""


async def each[T, R](act: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """Return the results in order, with a few under way at a time."""
    waiting, results = enumerate(items), {}

    async def work() -> None:
        for number, item in waiting:
            results[number] = await act(item)

    await together(*(work() for _ in range(_LISTINGS_AT_ONCE)))
    return [results[number] for number in sorted(results)]


async def together[R](*jobs: Awaitable[R]) -> list[R]:
    """The first to fail ends the others."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def select(place: Place, path: str, flat: bool = False) -> Selection:
    """A path that exists stands for itself, whatever is in its name. Otherwise it may be a pattern."""
    names = [name for name in path.split("/") if name]
    first = next((number for number, name in enumerate(names) if {*name} & {*place.wildcards}), None)
    try:
        found = await place.stat(path := "/" + "/".join(names))
    except Failed:
        if first is None:
            raise
        found = None
    if found and found.kind == "folder":
        return await _under(place, path, ["**"], flat)
    if found:
        return Selection({posixpath.basename(path): found}, is_one_file=True)
    if first is None:
        raise Failed(f"{place.end.address} does not exist.")
    if not await place.stat(base := "/" + "/".join(names[:first])):
        raise Failed(f"The folder of {place.end.address} does not exist.")
    if not (selection := await _under(place, base, names[first:], flat)).entries and not selection.unreadable:
        raise NoMatch(f"Nothing matches {place.end.address}.")
    return selection


async def _under(place: Place, base: str, pattern: list[str], flat: bool) -> Selection:
    selection, folders, start = Selection({}), [base], len(base.rstrip("/")) + 1

    async def children(folder: str) -> list[Entry]:
        try:
            return await place.children(folder)
        except Failed as failure:
            if folder == base:
                raise
            selection.entries.pop(folder[start:], None)
            selection.unreadable[folder] = str(failure)
            return []

    async def described(entry: Entry) -> Entry:
        if is_part(entry.path) or not matches(name := entry.path[start:], pattern):
            return entry
        try:
            if not (found := await place.described(entry)):
                raise Failed("It is listed, but cannot be read.")
        except Failed as failure:
            selection.unreadable[entry.path] = str(failure)
            return entry
        if not (flat and found.kind == "folder"):
            selection.entries[name] = found
        return found

    for _ in range(len(pattern) if flat else _DEEPEST):
        listed = await each(described, [entry for entries in await each(children, folders) for entry in entries])
        deeper = (entry.path for entry in listed if entry.kind == "folder")
        if not (folders := [folder for folder in deeper if matches(folder[start:], pattern, partly=True)]):
            break
    if folders and not flat:
        raise Failed(f"{place.end.address} has folders more than {_DEEPEST} deep.")
    return selection


def matches(path: str, pattern: list[str], partly: bool = False) -> bool:
    """Say whether a path or one of its folders matches or, `partly`, whether something inside it could."""

    def rest_matches(names: list[str], wanted: list[str]) -> bool:
        if not wanted or not names:
            return not wanted or partly or wanted == ["**"]
        if wanted[0] == "**":
            return any(rest_matches(names[skipped:], wanted[1:]) for skipped in range(len(names) + 1))
        return (names[0] == wanted[0] or fnmatchcase(names[0], wanted[0])) and rest_matches(names[1:], wanted[1:])

    return rest_matches(path.split("/"), pattern)


def is_part(path: str) -> bool:
    return path.endswith(PART_ENDING)


def names_a_file(target: str, found: Entry | None, source_name: str) -> bool:
    """Say whether one file is to be the target itself, and not to go into it."""
    if target.endswith("/") or found:
        return found is not None and found.kind != "folder" and not target.endswith("/")
    name = posixpath.basename(target)
    return name == source_name or bool(re.search(r".\.[0-9]?[A-Za-z][A-Za-z0-9]{0,7}$", name))
