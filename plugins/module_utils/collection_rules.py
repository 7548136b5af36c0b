"""The ACLs, owners and number of copies of the files in a collection."""

from __future__ import annotations

import time

from .collection import OWNER, Collection, Record
from .process import Refusal
from .webhdfs import FileSystem, Missing, Status, is_folder

_STICKY = 0o1000
_THOROUGH_EVERY = 86400  # seconds


def has_access_rules(files: FileSystem, collection: Collection, path: str, status: Status) -> bool:
    return _has_mode(status) and _acl(collection, status) == {
        *files("GET", path, "GETACLSTATUS")["AclStatus"]["entries"]
    }


def set_access_rules(files: FileSystem, collection: Collection, path: str, status: Status) -> None:
    full = "rwx" if is_folder(status) else "rw-"
    if int(status["permission"], 8) & _STICKY:  # an ACL leaves it as it is
        files("PUT", path, "SETPERMISSION", permission="700")
    files("PUT", path, "SETACL", aclspec=",".join([f"user::{full},mask::{full},other::---", *_acl(collection, status)]))


def _has_mode(status: Status) -> bool:
    """The group's bits are the ACL's mask."""
    needed = 0o770 if is_folder(status) else 0o660
    return bool(status.get("aclBit")) and int(status["permission"], 8) & (needed | _STICKY | 0o007) == needed


def _acl(collection: Collection, status: Status) -> set[str]:
    entries = {"group::---", f"group:{collection.read_group}:r-x", f"group:{collection.write_group}:rwx"}
    inherited = {f"default:{entry}" for entry in (*entries, "user::rwx", "mask::rwx", "other::---")}
    return entries | inherited if is_folder(status) else entries


def tidy(files: FileSystem, collection: Collection, last: Record) -> Record:
    """Bring in line what was moved in, changed by its owner, or written with another number of copies."""
    # Asking for an ACL takes a request, so between thorough runs it is done only where something may have arrived.
    is_thorough = "failure" in last or not 0 <= time.time() - last.get("thorough", 0) < _THOROUGH_EVERY
    since, thorough = (-1, time.time()) if is_thorough else ((last["time"] - 1) * 1000, last["thorough"])
    top = files("GET", collection.path, "GETFILESTATUS")["FileStatus"]
    folders, owners, count, size, refusal = [(collection.path, top["modificationTime"] > since)], set(), 0, 0, None
    while folders:
        folder, has_news = folders.pop()
        for path, status in files.children(folder):
            try:
                was_in_line = _tidy_access(files, collection, path, status, has_news)
                owners.add(status["owner"])
                if is_folder(status):
                    folders.append((path, not was_in_line or status["modificationTime"] > since))
                    continue
                count, size = count + 1, size + status["length"]
                if collection.replication not in (None, status["replication"]) and not status.get("ecBit"):
                    files("PUT", path, "SETREPLICATION", replication=collection.replication)
            except Missing:
                continue
            except Refusal as error:  # a full quota must not keep the other files from their rules
                refusal = error
    if refusal:
        raise refusal
    may_own = sorted((owners - collection.mere_readers) | collection.writers)
    found = {"files": count, "bytes": size, "may_own": may_own}
    return {**found, "thorough": thorough, "replication": collection.replication}


def _tidy_access(files: FileSystem, collection: Collection, path: str, status: Status, with_acl: bool) -> bool:
    """Say whether it was in line."""
    if is_readers := status["owner"] in collection.mere_readers:  # an owner can give themselves the right to write
        files("PUT", path, "SETOWNER", owner=OWNER)
    if not is_readers and (has_access_rules(files, collection, path, status) if with_acl else _has_mode(status)):
        return True
    set_access_rules(files, collection, path, status)
    return False


def has_new_rules(collection: Collection, tidied: Record) -> bool:
    if "time" not in tidied or tidied["replication"] != collection.replication:
        return True
    return not collection.mere_readers.isdisjoint(tidied["may_own"])
