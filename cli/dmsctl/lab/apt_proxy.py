"""The lab's only way out: apt's requests to the image's own sources, with a cache."""

import hashlib
import re
import shutil
import socket
import tempfile
import urllib.error
import urllib.request
from collections import defaultdict
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from threading import Lock
from typing import IO

from dmsctl.lab.state import CACHE

_ARCHIVE_PATH = re.compile(r"(dists|pool)(/[A-Za-z0-9][A-Za-z0-9._+~%-]*)+")
_NEVER_CHANGES = re.compile(r"\.deb$|/by-hash/")


class AptProxy:
    def __init__(self) -> None:
        self.sources: set[str] = set()
        self._downloads: defaultdict[str, Lock] = defaultdict(Lock)

    def serve(self, connection: socket.socket) -> None:
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                if not proxy.allows(self.path):
                    return self.send_error(HTTPStatus.FORBIDDEN, "The lab reaches only its own apt sources")
                try:
                    body = proxy.open(self.path)
                except urllib.error.HTTPError as error:
                    return self.send_error(error.code)
                except OSError as error:
                    return self.send_error(HTTPStatus.BAD_GATEWAY, repr(error))
                with body:
                    self.send_response_only(HTTPStatus.OK)
                    self.send_header("Content-Length", str(body.seek(0, 2)))
                    self.end_headers()
                    body.seek(0)
                    return shutil.copyfileobj(body, self.wfile)

        Handler(connection, ("lab", 0), None)  # type: ignore[arg-type]

    def allows(self, url: str) -> bool:
        return any(url.startswith(source) and _ARCHIVE_PATH.fullmatch(url, len(source)) for source in self.sources)

    def open(self, url: str) -> IO[bytes]:
        folder = CACHE / "apt"
        folder.mkdir(exist_ok=True)
        cached = folder / hashlib.sha256(url.encode()).hexdigest()
        with self._downloads[url]:  # all hosts ask for the same packages at the same moment
            if cached.exists():
                return cached.open("rb")
            with tempfile.TemporaryDirectory(dir=folder) as drafts:
                draft = Path(drafts, "download")
                with urllib.request.urlopen(url, timeout=120) as reply:
                    draft.write_bytes(reply.read())  # a whole read fails on a short reply
                return (draft.rename(cached) if _NEVER_CHANGES.search(url) else draft).open("rb")
