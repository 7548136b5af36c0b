"""The list of the files and folders in a backup of HDFS, and the threads that work through it."""

from __future__ import annotations

import json
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..webhdfs import FileSystem
from .catalog import Record
from .restic import Repository
from .store import Store

PIECE = "listing"
SMALL = 2 << 20
"""Up to this size, a file is held in memory, so that several can be under way."""

_THREADS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


class Entry(NamedTuple):
    path: str
    owner: str
    group: str
    permission: str
    acl: str
    modified: int
    size: int | None
    """A folder has none."""
    inode: int
    quota: int = -1
    archive: str = ""
    """The piece that has its content, at `offset`."""
    offset: int = 0


def is_trash(path: str) -> bool:
    return bool(re.fullmatch(r"/user/[^/]+/\.Trash", path))


def has_quota(path: str, roots: list[str]) -> bool:
    """Say whether it is a home or a collection."""
    return path in roots or bool(re.fullmatch("/user/[^/]+", path))


def write_listing(folder: Path, entries: Iterable[Entry]) -> None:
    with (folder / PIECE).open("w") as listing:
        listing.writelines(f"{json.dumps(entry)}\n" for entry in entries)


def read_listing(repository: Repository, record: Record) -> list[Entry]:
    with repository.reading(record["pieces"][PIECE]["id"], PIECE) as listing:
        rows = map(json.loads, listing)
        return [Entry._make(sys.intern(cell) if isinstance(cell, str) else cell for cell in row) for row in rows]


class Hdfs(threading.local):
    """HDFS, with a connection for each thread."""

    def __init__(self, store: Store) -> None:
        self.files = FileSystem(store.settings["namenodes"], store.settings["principal"])


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield the results in order. Unlike Executor.map, it takes only a few items ahead."""
    with ThreadPoolExecutor(_THREADS) as pool:
        ahead: deque[Future[Result]] = deque()
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > 3 * _THREADS:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)
