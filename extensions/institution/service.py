"""The registrar's program: one socket for Keycloak, and one for the followers, through nginx."""

from __future__ import annotations

import hmac
import json
import pwd
import socket
import socketserver
import struct
import sys
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from ...plugins.module_utils.persisting import keep_trying
from ...plugins.module_utils.process import FAILURES, run_threads
from .announcing import Announcer
from .registrar import Registrar, Unwelcome


class SignIn(socketserver.StreamRequestHandler):
    """One JSON document each way. Admit.java is the other end."""

    def handle(self) -> None:
        _, account, _ = struct.unpack("3i", self.connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        if pwd.getpwuid(account).pw_name != "keycloak":
            return
        try:
            answer = registrar.admit(json.load(self.rfile))
        except Unwelcome as refusal:
            answer = {"refusal": str(refusal)}
        except FAILURES as failure:
            print(f"A sign-in failed: {failure}")
            answer = {}
        self.wfile.write(json.dumps(answer).encode())


class Roster(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        given = self.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, settings["roster_secret"].encode()):
            return self._answer(HTTPStatus.FORBIDDEN)
        if not (news := announcer.newer_than(self.headers["X-Version"] or "", self.headers["X-Follower"] or "")):
            return self._answer(HTTPStatus.NO_CONTENT)
        return self._answer(HTTPStatus.OK, *news)

    def _answer(self, status: HTTPStatus, version: str = "", text: bytes = b"") -> None:
        self.send_response_only(status)
        self.send_header("X-Version", version)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


class Server(socketserver.ThreadingUnixStreamServer):
    request_queue_size = 1024
    daemon_threads = True


if __name__ == "__main__":
    settings, announcer = json.loads(Path(sys.argv[1]).read_bytes()), Announcer()
    registrar, problems = Registrar(settings, announcer), Path(settings["run"], "problems")
    problems.mkdir(mode=0o700)
    run_threads(
        Server(f"{settings['run']}/sign-in.sock", SignIn).serve_forever,
        Server(f"{settings['run']}/http.sock", Roster).serve_forever,
        partial(keep_trying, "The directory", registrar.enforce, problems),
        partial(
            keep_trying,
            "The provider",
            registrar.confirm,
            problems,
            longest_pause=min(settings["rules"]["confirm_every"], 300),
        ),
    )
