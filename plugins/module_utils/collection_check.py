"""The integrity check, which reads every copy of every block in a collection."""

from __future__ import annotations

import time
from collections.abc import Iterator

from .collection import Collection, Record
from .webhdfs import FileSystem, Missing, is_folder

FAULTS = {"damaged": "No whole copy can be read of", "short": "Too few good copies are left of"}
_LISTED = 100


def suspects(last: Record) -> list[str]:
    return [path for fault in FAULTS for path in last.get(fault, [])]


def is_whole_check_due(collection: Collection, last: Record, now: float) -> bool:
    if "checked" not in last or not 0 <= now - last["checked"] < collection.check["every"]:
        return True
    return bool(last["cut_short"] and not suspects(last))


def check(files: FileSystem, collection: Collection, last: Record) -> Record:
    """Between whole checks, look again at what was wrong."""
    is_whole = is_whole_check_due(collection, last, started := time.time())
    found = {"checked": started, "cut_short": False} if is_whole else {k: last[k] for k in ("checked", "cut_short")}
    faulty: dict[str, list[str]] = {fault: [] for fault in FAULTS}
    for path in _files_under(files, collection.path) if is_whole else suspects(last):
        # Twice, since a file that is replaced while it is read looks damaged too.
        if fault := _fault_of(files, collection, path) and _fault_of(files, collection, path):
            if len(faulty[fault]) < _LISTED:
                faulty[fault].append(path)
            else:
                found["cut_short"] = True
    return {**found, **faulty}


def _files_under(files: FileSystem, folder: str) -> Iterator[str]:
    folders = [folder]
    while folders:
        for path, status in files.children(folders.pop()):
            if is_folder(status):
                folders.append(path)
            elif status["length"]:
                yield path


def _fault_of(files: FileSystem, collection: Collection, path: str) -> str | None:
    try:
        blocks = _blocks(files, path)
        reads = ([files.reads_whole(host, path, b["offset"], b["length"]) for host in b["hosts"]] for b in blocks)
        if any(block["corrupt"] for block in blocks) or not all(map(any, reads)):
            return "damaged"
        # Only now has the NameNode heard of the bad copies, and left them out.
        needed = min(collection.copies, files("GET", path, "GETFILESTATUS")["FileStatus"]["replication"])
        return "short" if any(len(block["hosts"]) < needed for block in _blocks(files, path)) else None
    except Missing:
        return None


def _blocks(files: FileSystem, path: str) -> list[Record]:
    blocks = files("GET", path, "GETFILEBLOCKLOCATIONS")["BlockLocations"]["BlockLocation"]
    return [block for block in blocks if block["length"]]
