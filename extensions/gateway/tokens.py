"""Turns a Keycloak token into HttpFS's own sign-in cookie. nginx asks, and then sends the data itself."""

import json
import re
import socketserver
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import unquote

from ...plugins.module_utils.tokens import Introspection, hadoop_cookie
from .browser import BrowserSignIn


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if path == "/":
            return self._check_token()
        begins = path != "/_dms/signed-in"
        headers = (
            browser.begin(self.headers["X-Target"]) if begins else browser.finish(query, self.headers.get("Cookie", ""))
        )
        self.send_response_only(HTTPStatus.FOUND if headers else HTTPStatus.FORBIDDEN)
        for name, value in [*(headers or [("Content-Type", "text/plain")]), ("Cache-Control", "no-store")]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if headers else b"The sign-in did not go through. Please follow the link again.\n")
        return None

    def _check_token(self) -> None:
        user = introspection.owner_of(self.headers["X-Token"])
        # A token of Hadoop's own would outlast the login by days.
        wants_token = re.search(r"(^|&)OP=\w*DELEGATIONTOKEN", unquote(self.headers.get("X-Query", "")).upper())
        verdict = HTTPStatus.FORBIDDEN if wants_token else HTTPStatus.NO_CONTENT
        self.send_response_only(verdict if user else HTTPStatus.UNAUTHORIZED)
        if user:
            self.send_header("X-Cookie", hadoop_cookie(user, settings["cookie_secret"]))
        self.end_headers()


class Server(socketserver.ThreadingUnixStreamServer):
    request_queue_size = 1024


if __name__ == "__main__":
    settings = json.loads(Path(sys.argv[1]).read_bytes())
    introspection = Introspection(**settings["introspection"])
    browser = BrowserSignIn(introspection, **settings["browser"])
    Server(sys.argv[2], Handler).serve_forever()
