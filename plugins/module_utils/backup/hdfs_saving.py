"""The homes and collections, read from snapshots.

restic cannot walk HDFS. So new and changed files go to it in tar archives, and the listing says which archive, of this
backup or an earlier one, has each file.
"""

from __future__ import annotations

import posixpath
import tarfile
import time
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from ..hdfs import active
from ..process import Refusal
from ..webhdfs import FileSystem, Missing, Status, by_number, is_folder, is_speakable
from .catalog import Saving
from .hdfs_listing import PIECE, SMALL, Entry, Hdfs, has_quota, in_parallel, is_trash, read_listing, write_listing
from .store import Store, stage

_LARGEST_ARCHIVE, _SMALL_ARCHIVE = 32 << 30, 64 << 20
_TIDY_AFTER = 30 * 86400


def save(saving: Saving, store: Store) -> None:
    hdfs, roots, left_out = Hdfs(store), store.settings["roots"], Counter[str]()
    pool = active(store.settings["namenodes"], store.settings["principal"]).bean("NameNode")["BlockPoolId"]
    saving.record["archives"] = {}
    with ExitStack() as snapshots:
        for root in roots:
            snapshots.enter_context(_snapshot_of(hdfs.files, root))
        for label, size in _outside(hdfs.files, "/", roots, store.settings["unwanted"]):
            left_out[label] += size
        walks = (found for root in roots for found in _walk(hdfs.files, root, left_out))
        entries = list(in_parallel(lambda found: _entry(hdfs.files, roots, *found), walks))
        entries = _with_saved_content(saving, entries, pool)
        due = [entry for entry in entries if entry.size and not entry.archive]
        sent = {entry.path: entry for some in _batches(due) for entry in _send(saving, hdfs, roots, some)}
    size = sum(entry.size or 0 for entry in entries)
    saving.record |= {
        "roots": roots,
        "pool": pool,
        "bytes": size,
        "left_out": {**saving.record["left_out"], **+left_out},
    }
    with stage() as folder:
        write_listing(folder, (sent.get(entry.path, entry) for entry in entries))
        saving.folder(PIECE, folder, "--force")


def _snapshot_name(root: str) -> str:
    return f"{posixpath.basename(root)}@backup"  # Ranger's policies count on it


@contextmanager
def _snapshot_of(files: FileSystem, root: str) -> Iterator[None]:
    name = _snapshot_name(root)
    if not files("GET", root, "GETFILESTATUS")["FileStatus"].get("snapshotEnabled"):
        files("PUT", root, "ALLOWSNAPSHOT")
    elif name in (status["pathSuffix"] for status in files.snapshots(root)):  # of a killed run
        files("DELETE", root, "DELETESNAPSHOT", snapshotname=name)
    files("PUT", root, "CREATESNAPSHOT", snapshotname=name)
    try:
        yield
    finally:
        files("DELETE", root, "DELETESNAPSHOT", snapshotname=name)


def _in_snapshot(roots: list[str], path: str) -> str:
    root = next(root for root in roots if f"{path}/".startswith(f"{root}/"))
    return f"{root}/.snapshot/{_snapshot_name(root)}{path[len(root) :]}"


def _size_of(files: FileSystem, status: Status) -> int:
    with suppress(Missing):
        summary = files("GET", by_number(status), "GETCONTENTSUMMARY")["ContentSummary"]
        return int(summary["length"] - summary.get("snapshotLength", 0))
    return 0


def _outside(files: FileSystem, folder: str, roots: list[str], unwanted: dict[str, str]) -> Iterator[tuple[str, int]]:
    for path, status in files.children(folder):
        if path in unwanted:
            yield f"the collection {unwanted[path]}, with backup: false", _size_of(files, status)
        elif any(other.startswith(f"{path}/") for other in (*roots, *unwanted)):
            yield from _outside(files, path, roots, unwanted)
        elif path not in roots:
            yield "HDFS outside the homes and collections", _size_of(files, status)


def _walk(files: FileSystem, root: str, left_out: Counter[str]) -> Iterator[tuple[str, Status]]:
    """A folder comes before what is in it."""
    waiting = [(root, files("GET", root, "GETFILESTATUS")["FileStatus"])]
    while waiting:
        path, status = waiting.pop()
        if is_trash(path) or not is_speakable(path):
            left_out["the trash" if is_trash(path) else "paths too long for WebHDFS"] += _size_of(files, status)
            continue
        yield path, status
        children = list(files.children(_in_snapshot([root], path))) if is_folder(status) else []
        waiting += ((f"{path}/{child['pathSuffix']}", child) for _, child in reversed(children))


def _entry(files: FileSystem, roots: list[str], path: str, status: Status) -> Entry:
    acl = files("GET", _in_snapshot(roots, path), "GETACLSTATUS")["AclStatus"]["entries"] if "aclBit" in status else []
    quota = -1
    if is_folder(status) and has_quota(path, roots):
        with suppress(Missing):
            quota = files("GET", path, "GETQUOTAUSAGE")["QuotaUsage"]["spaceQuota"]
    access = (status["owner"], status["group"], status["permission"], ",".join(acl))
    size = None if is_folder(status) else status["length"]
    return Entry(path, *access, status["modificationTime"], size, status["fileId"], quota)


def _with_saved_content(saving: Saving, entries: list[Entry], pool: str) -> list[Entry]:
    """Point each file that has not changed at the archive that has it. Another namespace numbers its files anew."""
    if not (before := saving.before) or before["pool"] != pool:
        return entries
    saved = {(e.inode, e.modified, e.size): e for e in read_listing(saving.repository, before) if e.archive}
    found = [saved.pop((entry.inode, entry.modified, entry.size), None) for entry in entries]
    used = Counter[str]()
    for old in filter(None, found):
        used[old.archive] += old.size or 0
    for archive, size in used.items():
        if is_worth_keeping(size, (made := before["archives"][archive])["bytes"], time.time() - made["time"]):
            saving.pieces[archive], saving.record["archives"][archive] = before["pieces"][archive]["id"], made
    return [
        entry._replace(archive=old.archive, offset=old.offset) if old and old.archive in saving.pieces else entry
        for entry, old in zip(entries, found, strict=True)
    ]


def is_worth_keeping(used: int, size: int, age: float) -> bool:
    """Otherwise its files are read again, so that deleted ones leave the repository and archives stay few."""
    return used > size / 2 if age < _TIDY_AFTER else used == size >= _SMALL_ARCHIVE


def _batches(entries: list[Entry]) -> Iterator[list[Entry]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        if (size := size + (entry.size or 0)) > _LARGEST_ARCHIVE or entry is entries[-1]:
            yield batch
            batch, size = [], 0


def _send(saving: Saving, hdfs: Hdfs, roots: list[str], entries: list[Entry]) -> list[Entry]:
    def content_of(entry: Entry) -> Iterator[bytes]:
        try:
            yield from hdfs.files.read(_in_snapshot(roots, entry.path), entry.size or 0)
        except Refusal as refusal:
            raise Refusal(f"{refusal} Restore or delete hdfs:{entry.path} if it has lost blocks.") from None

    def fetch(entry: Entry) -> Iterable[bytes]:
        return list(content_of(entry)) if (entry.size or 0) <= SMALL else content_of(entry)

    name, sent, offset = f"files-{uuid.uuid4().hex[:12]}.tar", [], 0
    with saving.stream(name) as archive:
        for entry, content in zip(entries, in_parallel(fetch, entries), strict=True):
            offset += archive.write(_header(entry))
            sent.append(entry._replace(archive=name, offset=offset))
            offset += sum(map(archive.write, content))
            offset += archive.write(bytes(-offset % tarfile.BLOCKSIZE))
        archive.write(bytes(2 * tarfile.BLOCKSIZE))
    saving.record["archives"][name] = {"bytes": sum(entry.size or 0 for entry in entries), "time": round(time.time())}
    return sent


def _header(entry: Entry) -> bytes:
    member = tarfile.TarInfo(entry.path[1:])
    member.size, member.mode, member.mtime = entry.size or 0, int(entry.permission, 8), entry.modified // 1000
    member.uname, member.gname = entry.owner, entry.group
    return member.tobuf(tarfile.PAX_FORMAT)
