"""Bringing the homes and collections back to a listing. A file gets its date last, which marks it as whole."""

from __future__ import annotations

import posixpath
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO

from ..hdfs import broken_files
from ..process import Refusal
from ..webhdfs import FileSystem, Status, Unspeakable, by_number, is_folder, is_speakable
from .catalog import Record
from .hdfs_listing import SMALL, Entry, Hdfs, has_quota, in_parallel, is_trash, read_listing
from .restic import Repository
from .store import Store

_NO_QUOTA, _STICKY = -1, 0o1000
_RIGHTS = ("---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx")


def restore(repository: Repository, record: Record, store: Store) -> None:
    hdfs, entries = Hdfs(store), read_listing(repository, record)
    folders = [entry for entry in entries if entry.size is None]
    whole = _clear(hdfs.files, record["roots"], {entry.path: entry for entry in entries})
    if whole:
        whole -= {*broken_files(store.settings["principal"])}

    def make(folder: Entry) -> None:
        hdfs.files("PUT", folder.path, "MKDIRS", permission="700")
        if has_quota(folder.path, record["roots"]):
            hdfs.files("PUT", folder.path, "SETQUOTA", storagespacequota=_NO_QUOTA)  # it may be lower than it was

    def write(work: tuple[Entry, Iterable[bytes] | None]) -> None:
        entry, content = work
        if content is not None:
            hdfs.files.write(entry.path, content)
        _describe(hdfs.files, entry, store)

    def contents() -> Iterator[tuple[Entry, Iterable[bytes] | None]]:
        files = [entry for entry in entries if entry.size is not None]
        yield from (
            (entry, None if entry.path in whole else []) for entry in files if entry.path in whole or not entry.size
        )
        due = sorted((e for e in files if e.size and e.path not in whole), key=lambda e: (e.archive, e.offset))
        for name, members in groupby(due, lambda entry: entry.archive):
            with repository.reading(record["pieces"][name]["id"], name) as archive:
                offset = 0
                for entry in members:
                    deque(_chunks(archive, entry.offset - offset), 0)
                    offset = entry.offset + (size := entry.size or 0)
                    if size > SMALL:
                        hdfs.files.write(entry.path, _chunks(archive, size))
                    yield entry, None if size > SMALL else list(_chunks(archive, size))

    for root in record["roots"]:
        hdfs.files("PUT", posixpath.dirname(root), "MKDIRS", permission="755")
        hdfs.files("PUT", root, "MKDIRS", permission="700")  # closed until all is in it
    deque(in_parallel(make, folders), 0)
    deque(in_parallel(write, contents()), 0)
    deque(in_parallel(lambda folder: _describe(hdfs.files, folder, store), reversed(folders)), 0)


def _clear(files: FileSystem, roots: list[str], wanted: dict[str, Entry]) -> set[str]:
    """Delete what the backup does not have, and return the files that are as it has them."""
    whole, folders = set(), list(roots)
    while folders:
        for path, status in list(files.children(folders.pop())):
            if (entry := wanted.get(path)) and is_folder(status) == (entry.size is None):
                if is_folder(status):
                    folders.append(path)
                elif _is_same(entry, status):
                    whole.add(path)
            elif is_speakable(path) and not is_trash(path):  # those are in no backup
                files("DELETE", by_number(status), "DELETE", recursive="true")
    return whole


def _is_same(entry: Entry, status: Status) -> bool:
    return bool((entry.size, entry.modified) == (status["length"], status["modificationTime"]))


def _chunks(archive: IO[bytes], length: int) -> Iterator[bytes]:
    while length:
        if not (chunk := archive.read(min(length, 1 << 20))):
            raise Refusal("An archive of HDFS's files is shorter than its listing says.")
        length -= len(chunk)
        yield chunk


def _describe(files: FileSystem, entry: Entry, store: Store) -> None:
    files("PUT", entry.path, "SETOWNER", owner=entry.owner, group=entry.group)
    if entry.size is None:
        files("PUT", entry.path, "REMOVEACL")  # SETACL leaves a default ACL if it names none
    try:
        files("PUT", entry.path, "SETACL", aclspec=whole_acl(entry))
    except Unspeakable:  # Java's API takes any name, and one user's must not keep everybody's files back
        files("PUT", entry.path, "SETACL", aclspec="user::rwx,group::---,other::---")
        store.notices.append(f"WebHDFS does not take the ACL of {entry.path!r}, so only its owner can open it.")
        return
    if int(entry.permission, 8) & _STICKY:
        files("PUT", entry.path, "SETPERMISSION", permission=entry.permission)
    if entry.quota != _NO_QUOTA:
        files("PUT", entry.path, "SETQUOTA", storagespacequota=entry.quota)
    files("PUT", entry.path, "SETTIMES", modificationtime=entry.modified)


def whole_acl(entry: Entry) -> str:
    """HDFS keeps three of the entries in the mode. With an ACL, the group's bits are its mask."""
    user, group, other = (_RIGHTS[int(entry.permission, 8) >> shift & 7] for shift in (6, 3, 0))
    listed = entry.acl.split(",") if entry.acl else []
    middle = "mask" if any(not rule.startswith("default:") for rule in listed) else "group"
    return ",".join([f"user::{user}", f"{middle}::{group}", f"other::{other}", *listed])
