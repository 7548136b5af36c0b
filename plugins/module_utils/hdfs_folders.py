"""What the modules that converge HDFS's folders share."""

from __future__ import annotations

from .host import Host
from .process import FAILURES
from .unseen import first_contact, is_still_to_make
from .webhdfs import FileSystem

_NO_QUOTA = -1


def reachable(host: Host, namenodes: list[str], principal: str) -> FileSystem | None:
    """Return nothing in a check run where HDFS is stopped, or still to be made."""
    try:
        return _connected(namenodes, principal)
    except FAILURES:
        if host.check:
            return None
        raise


def to_compare(host: Host, subject: str) -> FileSystem | None:
    """Return nothing in a check run where HDFS is still to be made."""
    if is_still_to_make(host, "namenode", "hdfs-namenode"):
        return reachable(host, host.params["namenodes"], host.params["principal"])
    with first_contact(host, subject):
        return _connected(host.params["namenodes"], host.params["principal"])


def _connected(namenodes: list[str], principal: str) -> FileSystem:
    (files := FileSystem(namenodes, principal))("GET", "/", "GETFILESTATUS")
    return files


def converge_quota(host: Host, files: FileSystem | None, path: str, quota: int | None) -> None:
    """With no `files`, the folder is still to be made."""
    found = files("GET", path, "GETQUOTAUSAGE")["QuotaUsage"]["spaceQuota"] if files else _NO_QUOTA
    if found == (quota or _NO_QUOTA):
        return
    differences = [] if found == _NO_QUOTA else [f"it is {found:,} bytes with all copies"]
    if host.change(f"quota of hdfs:{path}", "set" if quota else "delete", differences) and files:
        files("PUT", path, "SETQUOTA", storagespacequota=quota or _NO_QUOTA)
