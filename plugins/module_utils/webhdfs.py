"""HDFS's files over HTTPS, as its superuser. A request takes a millisecond, where a JVM takes seconds to start."""

from __future__ import annotations

import json
import os
import posixpath
import ssl
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sized
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from .clients import AUTHORITY, curl, ticket
from .connection import Connection
from .process import Refusal

KEYTAB = "/etc/hadoop/hdfs.keytab"
NEGOTIATE = ("--negotiate", "--user", ":")
FAILOVER_TIME = 60  # seconds
RPC_PORT, _DATANODE_PORT = 8020, 9865
_NAMESERVICE = "dms"
_SIGN_IN_USE = 3600  # seconds, well within what the NameNode allows
_LONGEST_REQUEST = 60_000  # the NameNode hangs up at 64 KB
_LONGEST_AT_A_DATANODE = 3000  # it takes 4 KB, with the token

Status = dict[str, Any]


class Missing(Refusal):
    """There is no such path."""


class Unspeakable(Refusal):
    """WebHDFS does not take the request, as with some paths that HDFS's RPC does take."""


class _NotNow(Refusal):
    """This NameNode is the standby, or has only just taken over."""


def impatience(namenodes: Sized) -> tuple[str, ...]:
    """Return curl's options for leaving a silent NameNode for the other. A busy host may need longer for TLS."""
    return ("--connect-timeout", "3") if len(namenodes) > 1 else ()


def is_folder(status: Status) -> bool:
    return bool(status["type"] == "DIRECTORY")


def by_number(status: Status) -> str:
    """Return a short path to the same file or folder as it is now."""
    return f"/.reserved/.inodes/{status['fileId']}"


def is_speakable(path: str) -> bool:
    """Say whether any request about it has room, and HDFS would make it. A rename can get round its limits."""
    return (
        len(quote(path)) < _LONGEST_REQUEST - 10_000 and len(path.encode("utf-16")) < 16_000 and path.count("/") < 1000
    )


def _request(path: str, operation: str, **parameters: object) -> str:
    return f"/webhdfs/v1{quote(path)}?{urlencode({'op': operation, **parameters})}"


def _refusal(operation: str, path: str, reply: HTTPResponse, text: str) -> Refusal:
    remote = json.loads(text)["RemoteException"] if text.startswith("{") else {"message": reply.reason}
    is_passing = remote.get("exception") in ("StandbyException", "RetriableException")
    error = _NotNow if is_passing else {400: Unspeakable, 404: Missing}.get(reply.status, Refusal)
    return error(f"HDFS refused {operation} of {path}: {str(remote['message']).splitlines()[0]}")


class FileSystem:
    def __init__(self, namenodes: list[str], principal: str, keytab: str = KEYTAB) -> None:
        self._namenodes, self._principal, self._keytab = deque(namenodes), principal, keytab
        self._tls = ssl.create_default_context(cafile=AUTHORITY)
        self._send = Connection(namenodes[0], tls=self._tls)
        self._cookie = self._token = ""
        self._signed_in = 0.0

    def __call__(self, method: str, path: str, operation: str, **parameters: object) -> Any:
        """It asks the NameNodes in turn. What must not be done twice fails the second time, as a rename does."""
        if len(target := _request(path, operation, **parameters)) > _LONGEST_REQUEST:
            raise Unspeakable(f"{path[:200]}... is too long for WebHDFS.")
        deadline = None
        while True:
            try:
                if time.time() - self._signed_in > _SIGN_IN_USE:
                    self._sign_in()
                reply, text = self._send(method, target, None, {"Cookie": self._cookie})
                if reply.status == HTTPStatus.OK:
                    return json.loads(text or "{}")
                if reply.status == HTTPStatus.UNAUTHORIZED and not deadline:  # the cookie's secret has been rotated
                    deadline, self._signed_in = time.monotonic() + FAILOVER_TIME, 0.0
                    continue
                raise _refusal(operation, path, reply, text)
            except (_NotNow, OSError, HTTPException):
                if len(self._namenodes) == 1 or (deadline and time.monotonic() > deadline):
                    raise
                time.sleep(0.5 if deadline else 0)
                deadline = deadline or time.monotonic() + FAILOVER_TIME
                self._namenodes.rotate()
                self._send, self._signed_in = Connection(self._namenodes[0], tls=self._tls), 0.0

    def children(self, folder: str) -> Iterator[tuple[str, Status]]:
        """A folder that is not there has none."""
        after: dict[str, str] = {}
        with suppress(Missing):
            while True:
                page = self("GET", folder, "LISTSTATUS_BATCH", **after)["DirectoryListing"]
                statuses = [
                    entry for entry in page["partialListing"]["FileStatuses"]["FileStatus"] if entry["pathSuffix"]
                ]
                yield from ((posixpath.join(folder, status["pathSuffix"]), status) for status in statuses)
                if not page["remainingEntries"]:
                    return
                after = {"startAfter": statuses[-1]["pathSuffix"]}

    def neighbours(self, paths: Iterable[str]) -> dict[str, Status]:
        """Return all that is in the folders which hold these paths."""
        return {path: status for parent in {*map(posixpath.dirname, paths)} for path, status in self.children(parent)}

    def snapshots(self, folder: str) -> list[Status]:
        return list(self("GET", f"{folder}/.snapshot", "LISTSTATUS")["FileStatuses"]["FileStatus"])

    def read(self, path: str, length: int, offset: int = 0, datanode: str | None = None) -> Iterator[bytes]:
        with self._at_a_datanode("GET", path, "OPEN", None, datanode, offset=offset, length=length) as reply:
            while chunk := reply.read(1 << 20):
                length -= len(chunk)
                yield chunk
        if length:
            raise Refusal(f"hdfs:{path} cannot be read to its end.")

    def write(self, path: str, content: Iterable[bytes]) -> None:
        """Make a file that only its owner can read, in place of any that is there."""
        with self._at_a_datanode("PUT", path, "CREATE", content, None, overwrite="true", permission="600"):
            pass

    def reads_whole(self, datanode: str, path: str, offset: int, length: int) -> bool:
        """The DataNode reads its own copy first, and reports it to the NameNode if a checksum is wrong."""
        self._delegation()  # a NameNode that does not answer says nothing about the copy
        try:
            return sum(map(len, self.read(path, length, offset, datanode))) == length
        except (Refusal, OSError, HTTPException):
            return False

    @contextmanager
    def _at_a_datanode(
        self, method: str, path: str, operation: str, body: Iterable[bytes] | None, datanode: str | None, **more: object
    ) -> Iterator[HTTPResponse]:
        if len(quote(path)) > _LONGEST_AT_A_DATANODE:
            folder, name = posixpath.split(path)
            known, rest = (folder, f"/{name}") if operation == "CREATE" else (path, "")
            path = by_number(self("GET", known, "GETFILESTATUS")["FileStatus"]) + rest
        more["delegation"] = self._delegation()  # or the NameNode would make a token for each file
        datanode = datanode or urlsplit(self(method, path, operation, noredirect="true", **more)["Location"]).hostname
        alone = f"{urlsplit(self._namenodes[0]).hostname}:{RPC_PORT}"
        more["namenoderpcaddress"] = _NAMESERVICE if len(self._namenodes) > 1 else alone
        with closing(HTTPSConnection(str(datanode), _DATANODE_PORT, timeout=120, context=self._tls)) as connection:
            connection.request(method, _request(path, operation, **more), body)
            if (reply := connection.getresponse()).status >= HTTPStatus.MULTIPLE_CHOICES:
                raise _refusal(operation, path, reply, reply.read().decode())
            yield reply

    def _delegation(self) -> str:
        self._token = self._token or self("GET", "/", "GETDELEGATIONTOKEN")["Token"]["urlString"]
        return self._token

    def _sign_in(self) -> None:
        """Python has no Kerberos of its own, so curl trades a ticket for Hadoop's cookie."""
        options = (*NEGOTIATE, *impatience(self._namenodes), "--cookie-jar", "-", "--output", os.devnull)
        with ticket(self._principal, self._keytab) as credentials:
            try:
                jar = curl(self._namenodes[0] + _request("/", "GETHOMEDIRECTORY"), *options, env=credentials)
            except Refusal as refusal:
                raise _NotNow(str(refusal)) from None
        self._cookie, self._token, self._signed_in = f"hadoop.auth={jar.split()[-1]}", "", time.time()
