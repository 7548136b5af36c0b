"""Which files a source stands for, and where each goes."""

import asyncio
import posixpath
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TypeVar

from .errors import Failed
from .places.place import Entry, Place

PART_ENDING = "._COPYING_"
"""As Hadoop's shell has it, so that the catalogue and other readers pass over the file."""

_DEEPEST = 100  # a server can show a folder inside itself
_LISTINGS_AT_ONCE = 16

T = TypeVar("T")
R = TypeVar("R")


class NoMatch(Failed):
    pass


@dataclass
class Selection:
    entries: dict[str, Entry]
    """By their names under the target."""
    is_one_file: bool = False


async def each(act: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """Return the results in order, with a few under way at a time."""
    waiting, results = enumerate(items), {}

    async def work() -> None:
        for number, item in waiting:
            results[number] = await act(item)

    await together(*(work() for _ in range(_LISTINGS_AT_ONCE)))
    return [results[number] for number in sorted(results)]


async def together(*jobs: Awaitable[R]) -> list[R]:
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
        return Selection(await _under(place, path, ["**"], 0 if flat else None))
    if found:
        return Selection({posixpath.basename(path): found}, is_one_file=True)
    if first is None:
        raise NoMatch(f"{place.end.address} does not exist.")
    if not await place.stat(base := "/" + "/".join(names[:first])):
        raise Failed(f"The folder of {place.end.address} does not exist.")
    if not (entries := await _under(place, base, pattern := names[first:], len(pattern) - 1 if flat else None)):
        raise NoMatch(f"Nothing matches {place.end.address}.")
    return Selection(entries)


async def _under(place: Place, base: str, pattern: list[str], deepest: int | None) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    folders, start = [base], len(base.rstrip("/")) + 1
    for depth in range(_DEEPEST):
        listed = [entry for entries in await each(place.children, folders) for entry in entries]
        listed = [entry for entry in listed if entry.kind != "folder" or depth != deepest]
        chosen = [entry for entry in listed if not is_part(entry.path) and matches(entry.path[start:], pattern)]
        found |= {entry.path[start:]: entry for entry in await each(place.described, chosen) if entry}
        deeper = (entry.path for entry in listed if entry.kind == "folder")
        if not (folders := [folder for folder in deeper if matches(folder[start:], pattern, partly=True)]):
            return found
    raise Failed(f"{place.end.address} has folders more than {_DEEPEST} deep.")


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
