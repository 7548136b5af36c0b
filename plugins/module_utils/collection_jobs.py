"""What keeps a collection true: tidying its files, its snapshots, and reading it all back."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from .collection import OWNER, Collection, Record
from .process import FAILURES
from .webhdfs import FileSystem, Missing, Status

_SNAPSHOT_NAME, _OUR_SNAPSHOT = "dms-%Y-%m-%dT%H%M%SZ", re.compile(r"dms-\d{4}-\d\d-\d\dT\d{6}Z")
_DAMAGE_LISTED = 100
_RETRY = 10  # seconds
_PATIENCE = 300  # a job that fails while HDFS restarts is no news


def has_access_rules(files: FileSystem, collection: Collection, path: str, status: Status) -> bool:
    return _has_mode(status) and _acl(collection, status) == {
        *files("GET", path, "GETACLSTATUS")["AclStatus"]["entries"]
    }


def set_access_rules(files: FileSystem, collection: Collection, path: str, status: Status) -> None:
    full = "rwx" if _is_folder(status) else "rw-"
    files("PUT", path, "SETACL", aclspec=",".join([f"user::{full},mask::{full},other::---", *_acl(collection, status)]))


def _is_folder(status: Status) -> bool:
    return bool(status["type"] == "DIRECTORY")


def _has_mode(status: Status) -> bool:
    """The group's bits are the ACL's mask."""
    needed = 0o770 if _is_folder(status) else 0o660
    return bool(status.get("aclBit")) and int(status["permission"], 8) & (needed | 0o007) == needed


def _acl(collection: Collection, status: Status) -> set[str]:
    entries = {"group::---", f"group:{collection.read_group}:r-x", f"group:{collection.write_group}:rwx"}
    inherited = {f"default:{entry}" for entry in (*entries, "user::rwx", "mask::rwx", "other::---")}
    return entries | inherited if _is_folder(status) else entries


def tidy(files: FileSystem, collection: Collection, last: Record) -> Record:
    """Bring in line what was moved in, changed by its owner, or written with another number of copies."""
    owners, count, size = set(), 0, 0
    # Asking for an ACL takes a request, so it is done only where something may have arrived.
    since = (last.get("time", 0) - 1) * 1000
    top = files("GET", collection.path, "GETFILESTATUS")["FileStatus"]
    folders = [(collection.path, top["modificationTime"] > since)]
    while folders:
        folder, has_news = folders.pop()
        for path, status in files.children(folder):
            with suppress(Missing):
                in_line = has_access_rules(files, collection, path, status) if has_news else _has_mode(status)
                if not in_line:
                    set_access_rules(files, collection, path, status)
                if status["owner"] in collection.mere_readers:  # an owner can always give themselves the right to write
                    files("PUT", path, "SETOWNER", owner=OWNER)
                else:
                    owners.add(status["owner"])
                if _is_folder(status):
                    folders.append((path, not in_line or status["modificationTime"] > since))
                    continue
                count, size = count + 1, size + status["length"]
                if collection.replication not in (None, status["replication"]) and not status.get("ecBit"):
                    files("PUT", path, "SETREPLICATION", replication=collection.replication)
    may_own = sorted(owners | collection.writers)
    return {"files": count, "bytes": size, "may_own": may_own, "replication": collection.replication}


def has_new_rules(collection: Collection, tidied: Record) -> bool:
    if "time" not in tidied or tidied["replication"] != collection.replication:
        return True
    return not collection.mere_readers.isdisjoint(tidied["may_own"])


def snapshot(files: FileSystem, collection: Collection, last: Record) -> Record:
    """The new one comes first, so that a failure never leaves fewer. Those made by hand stay."""
    assert collection.snapshots
    files("PUT", collection.path, "CREATESNAPSHOT", snapshotname=time.strftime(_SNAPSHOT_NAME, time.gmtime()))
    listed = files("GET", f"{collection.path}/.snapshot", "LISTSTATUS")["FileStatuses"]["FileStatus"]
    ours = sorted(filter(_OUR_SNAPSHOT.fullmatch, (status["pathSuffix"] for status in listed)))
    keep = collection.snapshots["keep"]
    for name in ours[:-keep]:
        files("DELETE", collection.path, "DELETESNAPSHOT", snapshotname=name)
    return {"kept": len(ours[-keep:])}


def check(files: FileSystem, collection: Collection, last: Record) -> Record:
    """Read every copy of every block. HDFS replaces a bad copy once it knows of it."""
    if still := [path for path in last.get("damaged", []) if _is_damaged(files, path)]:
        return {"damaged": still}
    # Twice, since a file that is replaced while it is read looks damaged too.
    damaged = (path for path in _files_under(files, collection.path) if all(_is_damaged(files, path) for _ in range(2)))
    return {"damaged": list(islice(damaged, _DAMAGE_LISTED))}


def _files_under(files: FileSystem, folder: str) -> Iterator[str]:
    folders = [folder]
    while folders:
        for path, status in files.children(folders.pop()):
            if _is_folder(status):
                folders.append(path)
            elif status["length"]:
                yield path


def _is_damaged(files: FileSystem, path: str) -> bool:
    try:
        blocks = files("GET", path, "GETFILEBLOCKLOCATIONS")["BlockLocations"]["BlockLocation"]
    except Missing:
        return False
    for block in (block for block in blocks if block["length"]):
        hosts = [] if block["corrupt"] else block["hosts"]
        if not sum(files.reads_whole(host, path, block["offset"], block["length"]) for host in hosts):
            return True
    return False


JOBS: dict[str, Callable[[FileSystem, Collection, Record], Record]] = {
    "tidy": tidy,
    "snapshot": snapshot,
    "check": check,
}


def is_due(job: str, collection: Collection, now: float) -> bool:
    if job == "snapshot" and not collection.snapshots:
        return False
    last = collection.record(job)
    if "failure" in last:
        return bool(now - last["failure"]["time"] > _RETRY)
    if "time" not in last:
        return True
    if job == "snapshot" and collection.snapshots:  # by the clock, so that a daily one stays at midnight UTC
        return bool(now // collection.snapshots["every"] > last["time"] // collection.snapshots["every"])
    # A large collection is tidied less often: it may take a twentieth of the time.
    pause = collection.check["every"] if job == "check" and not last["damaged"] else max(60, 20 * last["seconds"])
    return bool(now - last["time"] > pause)


def run_job(job: str, files: FileSystem, collection: Collection, afresh: bool = False) -> Record:
    with collection.turn(job):
        last, started = collection.record(job), time.time()
        try:
            found = JOBS[job](files, collection, {} if afresh else last)
        except FAILURES as error:
            since = last.get("failure", {}).get("since", started)
            collection.note(job, {**last, "failure": {"since": since, "time": time.time(), "reason": str(error)}})
            raise
        collection.note(job, record := {**found, "time": started, "seconds": time.time() - started})
        return record


def report(collection: Collection) -> Record:
    records = {job: collection.record(job) for job in JOBS if job != "snapshot" or collection.snapshots}
    causes = [
        f"Its {job} job fails: {record['failure']['reason']}"
        for job, record in records.items()
        if "failure" in record and record["failure"]["time"] - record["failure"]["since"] > _PATIENCE
    ]
    if damaged := records["check"].get("damaged", []):
        others = f" and {len(damaged) - 3} more" if damaged[3:] else ""
        causes.insert(0, f"No whole copy can be read of {', '.join(damaged[:3])}{others}.")
    return {
        "name": collection.name,
        "path": collection.path,
        "quota": collection.quota,
        **{key: records["tidy"].get(key) for key in ("files", "bytes")},
        "snapshots": records.get("snapshot", {}).get("kept", 0),
        "checked": records["check"].get("time"),
        "damaged": damaged,
        "cause": " ".join(causes) or None,
    }
