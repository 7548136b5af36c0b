"""Lends a host a repository that is a folder on the controller: restic's REST protocol, through SSH.

The host can add to it, or only read it. It reaches no other file, and can replace or delete nothing but locks.
"""

import errno
import json
import os
import re
import shlex
import socketserver
import subprocess
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import BinaryIO

from ansible_collections.dms.platform.plugins.module_utils.backup.restic import Target
from dmsctl.access import Access
from dmsctl.atomic import write_atomically
from dmsctl.errors import Failure

_KINDS = ("data", "index", "keys", "locks", "snapshots")
_FILE, _LISTING = re.compile(f"/config|/({'|'.join(_KINDS)})/[0-9a-f]{{64}}"), re.compile(f"/({'|'.join(_KINDS)})/")
_STATUSES = {
    errno.ENOENT: HTTPStatus.NOT_FOUND,
    errno.ENOSPC: HTTPStatus.INSUFFICIENT_STORAGE,
    errno.EDQUOT: HTTPStatus.INSUFFICIENT_STORAGE,
}


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, socket: Path, folder: Path, writable: bool) -> None:
        super().__init__(str(socket), _Request)
        self.folder, self.writable = folder, writable


class _Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Server

    def do_GET(self) -> None:
        with self._answering():
            if _LISTING.fullmatch(self.path):
                self._reply(HTTPStatus.OK, json.dumps(list(self._listing())).encode())
            else:
                with self._file().open("rb") as file:
                    self._send(file, os.fstat(file.fileno()).st_size)

    do_HEAD = do_GET

    def do_POST(self) -> None:
        content = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        with self._answering():
            if not self.server.writable or len(content) < length:
                raise PermissionError
            if self.path == "/?create=true":
                for folder in (self.server.folder, *(self.server.folder / kind for kind in _KINDS)):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            else:
                _add(self._file(), content)
            self._reply(HTTPStatus.OK)

    def do_DELETE(self) -> None:
        with self._answering():
            if not (self.server.writable and self.path.startswith("/locks/")):
                raise PermissionError
            self._file().unlink()
            self._reply(HTTPStatus.OK)

    def _send(self, file: BinaryIO, size: int) -> None:
        part = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        start, end = (int(part[1]), int(part[2] or size - 1) + 1) if part else (0, size)
        if not start <= end <= size:
            self._reply(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
            return
        self._reply(HTTPStatus.OK if end - start == size else HTTPStatus.PARTIAL_CONTENT, length=end - start)
        if self.command == "GET" and end > start:
            self.connection.sendfile(file, start, end - start)

    def _file(self) -> Path:
        if not _FILE.fullmatch(self.path):
            raise PermissionError
        file = self.server.folder / self.path[1:]
        return file.parent / file.name[:2] / file.name if file.parent.name == "data" else file

    def _listing(self) -> Iterator[dict[str, object]]:
        for file in (self.server.folder / self.path[1:]).rglob("?" * 64):
            with suppress(FileNotFoundError):  # another host's lock
                yield {"name": file.name, "size": file.stat().st_size}

    @contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except ConnectionError:
            self.close_connection = True
        except OSError as error:  # restic gives up at once on each of these statuses, and prints the phrase
            self._reply(_STATUSES.get(error.errno or 0, HTTPStatus.FORBIDDEN), phrase=error.strerror)

    def _reply(self, status: HTTPStatus, body: bytes = b"", length: int = 0, phrase: str | None = None) -> None:
        self.send_response_only(status, phrase)
        self.send_header("Content-Type", "application/vnd.x.restic.rest.v2")
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)


def _add(file: Path, content: bytes) -> None:
    if file.exists() and file.read_bytes() != content:
        raise FileExistsError(errno.EEXIST, f"{file.name} is there already")
    file.parent.mkdir(mode=0o700, exist_ok=True)
    write_atomically(file, content, 0o400)


@contextmanager
def reachable(target: Target, folder: Path | None, access: Access, host: str, writable: bool) -> Iterator[Target]:
    """Yield the target as that host reaches it."""
    if not folder:
        yield target
        return
    there = f"/tmp/dms-backup-{uuid.uuid4().hex}.sock"  # sshd lets only the login's own account open it
    with (
        tempfile.TemporaryDirectory(prefix="dmsctl-") as scratch,
        Server(here := Path(scratch, "s"), folder, writable) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        options = (
            "-S",
            "none",
            "-c",
            "aes128-gcm@openssh.com",
            "-o",
            "ExitOnForwardFailure=yes",
            "-R",
            f"{there}:{here}",
        )
        command = access.root_command(host, f"echo ready; cat; rm {shlex.quote(there)}", *options)
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as ssh:
            assert ssh.stdout and ssh.stderr
            try:
                if b"ready\n" not in ssh.stdout:
                    raise Failure(f"SSH forwards no socket from {host}: {ssh.stderr.read().decode().strip()}")
                yield {
                    **target,
                    "variables": {**target["variables"], "RESTIC_REPOSITORY": f"rest:http+unix://{there}:/"},
                }
            finally:
                server.shutdown()
