"""What the modules that converge HDFS's folders share."""

from __future__ import annotations

from .host import Host
from .process import FAILURES
from .webhdfs import FileSystem

_NO_QUOTA = -1


def reachable(host: Host, namenodes: list[str], principal: str) -> FileSystem | None:
    """Return nothing in a check run where HDFS is stopped, or still to be made."""
    try:
        (files := FileSystem(namenodes, principal))("GET", "/", "GETFILESTATUS")
    except FAILURES:
        if host.check:
            return None
        raise
    return files


def converge_quota(host: Host, files: FileSystem | None, path: str, quota: int | None) -> None:
    """With no `files`, the folder is still to be made."""
    found = files("GET", path, "GETQUOTAUSAGE")["QuotaUsage"]["spaceQuota"] if files else _NO_QUOTA
    if found != (quota or _NO_QUOTA) and host.change(f"quota of hdfs:{path}", "set" if quota else "delete") and files:
        files("PUT", path, "SETQUOTA", storagespacequota=quota or _NO_QUOTA)
