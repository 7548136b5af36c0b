"""The jobs that keep a collection true, when each is due, and what they found."""

from __future__ import annotations

import posixpath
import re
import time
from collections.abc import Callable

from .collection import Collection, Record
from .collection_check import FAULTS, check, is_whole_check_due, suspects
from .collection_rules import tidy
from .process import FAILURES
from .webhdfs import FileSystem

_STAMP, _ANY_STAMP = "%Y-%m-%dT%H%M%SZ", r"\d{4}-\d\d-\d\dT\d{6}Z"
_RETRY = 10  # seconds
_PATIENCE = 300  # a job that fails while HDFS restarts is no news


def snapshot(files: FileSystem, collection: Collection, last: Record) -> Record:
    """The new one comes first, so that a failure never leaves fewer. Those made by hand stay."""
    assert collection.snapshots
    prefix = f"{posixpath.basename(collection.path)}@"  # Ranger's policies count on it
    new, scheduled = prefix + time.strftime(_STAMP, time.gmtime()), re.compile(re.escape(prefix) + _ANY_STAMP)
    if new not in (listed := [status["pathSuffix"] for status in files.snapshots(collection.path)]):
        files("PUT", collection.path, "CREATESNAPSHOT", snapshotname=new)
    # The new one is last even if the clock has been set back.
    ours = [*sorted(name for name in listed if scheduled.fullmatch(name) and name != new), new]
    for name in ours[: -collection.snapshots["keep"]]:
        files("DELETE", collection.path, "DELETESNAPSHOT", snapshotname=name)
    return {"kept": min(len(ours), collection.snapshots["keep"])}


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
        return not 0 <= now - last["failure"]["time"] < _RETRY + last["failure"]["seconds"]
    if "time" not in last or last["time"] > now:  # the clock has been set back
        return True
    if job == "snapshot" and collection.snapshots:  # by the clock, so that a daily one stays at midnight UTC
        return bool(now // collection.snapshots["every"] > last["time"] // collection.snapshots["every"])
    if job == "check" and not suspects(last):
        return is_whole_check_due(collection, last, now)
    # Tidying a large collection may take a twentieth of the time.
    pause = 60 + last["seconds"] * (20 if job == "tidy" else 1)
    return bool(now - last["time"] > pause)


def run_job(job: str, files: FileSystem, collection: Collection, afresh: bool = False) -> None:
    with collection.turn(job):
        last, started = collection.record(job), time.time()
        try:
            found = JOBS[job](files, collection, {} if afresh else last)
        except FAILURES as error:
            since = last.get("failure", {}).get("since", started)
            failure = {"since": since, "time": time.time(), "seconds": time.time() - started, "reason": str(error)}
            collection.note(job, {**last, "failure": failure})
            raise
        collection.note(job, {**found, "time": started, "seconds": time.time() - started})


def _is_lasting(failure: Record) -> bool:
    """Not once another try has been running for a while, which for a check may be days."""
    return bool(failure["time"] - failure["since"] > _PATIENCE > time.time() - failure["time"] - failure["seconds"])


def report(collection: Collection) -> Record:
    records = {job: collection.record(job) for job in JOBS if job != "snapshot" or collection.snapshots}
    causes = [
        f"Its {job} job fails: {record['failure']['reason']}"
        for job, record in records.items()
        if "failure" in record and _is_lasting(record["failure"])
    ]
    faulty = {fault: records["check"].get(fault, []) for fault in FAULTS}
    causes += [
        f"{FAULTS[fault]} {', '.join(paths[:3])}{' and more' * (len(paths) > 3)}."
        for fault, paths in faulty.items()
        if paths
    ]
    return {
        "name": collection.name,
        "path": collection.path,
        "quota": collection.quota,
        **{key: records["tidy"].get(key) for key in ("files", "bytes")},
        "snapshots": records.get("snapshot", {}).get("kept", 0),
        "checked": records["check"].get("checked"),
        **faulty,
        "cause": " ".join(causes) or None,
    }
