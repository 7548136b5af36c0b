"""Stands between nginx and Atlas. Atlas signs people in, and this decides what they may do."""

from __future__ import annotations

import json
import re
import shutil
import socketserver
import sys
import threading
import time
from functools import lru_cache
from http import HTTPStatus
from http.client import HTTPConnection, HTTPResponse
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ...plugins.module_utils import roster
from ...plugins.module_utils.atlas import Atlas
from ...plugins.module_utils.collection import parse
from ...plugins.module_utils.process import Refusal
from . import audiences, visibility
from .visibility import Hidden, Malformed, Reader

_API = "/api/atlas/"
_PAGES = re.compile(
    r"GET /(login\.jsp|logout\.html|(n/)?(index\.html)?|api/atlas/admin/status)|POST /j_spring_security_check"
)
_FOR_FOLLOWERS = re.compile(r"[A-Z]+ /api/atlas/v2/(entity/(bulk|uniqueAttribute/type/\w+)|search/basic)")
_NOT_PASSED_ON = {"connection", "transfer-encoding", "content-length", "accept-encoding"}
_PAUSES = (0.2, 1)  # seconds
_USUAL_BODY = 1 << 17
_ADMINS_ONLY = "Only admins can do this. Others can use the basic search, and read what they find."


class People:
    def __init__(self, text: str) -> None:
        theirs = {name: {"roles": roles} for name, roles in roster.roles().items()}
        self._accounts, self._collections = theirs | json.loads(text)["accounts"], parse(text)

    def is_admin(self, name: str) -> bool:
        return name == "admin" or bool(self._accounts.get(name, {}).get("admin"))

    def audiences_of(self, name: str) -> set[str] | None:
        if not (account := self._accounts.get(name)):
            return None
        collections = (found.key for found in self._collections if name in found.writers or name in found.mere_readers)
        organizations = map(audiences.of_organization, account["roles"])
        return {
            audiences.EVERYBODY,
            audiences.of_person(name),
            *organizations,
            *map(audiences.of_collection, collections),
        }


@lru_cache(maxsize=1)
def _people_as_of(file: Path, *versions: object) -> People:
    return People(file.read_text())


class SharedAtlas(Atlas):
    """One login serves all threads."""

    _turn = threading.Lock()

    def __call__(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        with self._turn:
            try:
                return super().__call__(method, path, body, **query)
            except Refusal:  # as with a deadlock; it only reads
                return super().__call__(method, path, body, **query)


class Gate(socketserver.ThreadingUnixStreamServer):
    request_queue_size = 1024
    daemon_threads = True

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings["socket"], Handler)
        self.address, self.atlas = urlsplit(settings["atlas"]["url"]).netloc, SharedAtlas(**settings["atlas"])
        self.follower, self._people_file = settings["atlas"]["login"].partition(":")[0], Path(settings["people"])

    def people(self) -> People:
        """A change holds at once, also for those who are signed in."""
        return _people_as_of(self._people_file, self._people_file.stat().st_mtime_ns, roster.version())


class Handler(BaseHTTPRequestHandler):
    server: Gate

    def serve(self) -> None:
        self._new_cookie = ""
        self._headers = {
            name.lower(): text for name, text in self.headers.items() if name.lower() not in _NOT_PASSED_ON
        }
        try:
            self._decide(*self.path.partition("?")[::2])
        except Hidden:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such entity, or it is not for you.")
        except Malformed as mistake:
            self._refuse(HTTPStatus.BAD_REQUEST, str(mistake))
        except ConnectionRefusedError:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, "Atlas is not running.")

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def _decide(self, path: str, query: str) -> None:
        """The path is matched as it was sent, and passed on so: Jetty knows more spellings of it than a list could."""
        request = f"{self.command} {path}"
        if _PAGES.fullmatch(request):
            return self._relay(self._as_asked())
        if (reply := self._ask("GET", f"{_API}admin/session")).status != HTTPStatus.OK:
            return self._relay(reply)
        if cookie := reply.getheader("Set-Cookie"):  # so that a password is checked once
            self._new_cookie, self._headers["cookie"] = cookie, cookie.partition(";")[0]
        session, people = json.load(reply), self.server.people()
        name = session["userName"]
        if people.is_admin(name) or (name == self.server.follower and _FOR_FOLLOWERS.fullmatch(request)):
            return self._relay(self._as_asked(limit=sys.maxsize))
        if not (theirs := people.audiences_of(name)):
            return self._refuse(HTTPStatus.FORBIDDEN, f"The platform has no open account named {name!r}.")
        if request == f"GET {_API}admin/session":  # the UI then hides its buttons for editing
            return self._answer({**session, "atlas.entity.update.allowed": False, "atlas.entity.create.allowed": False})
        return self._serve_reader(Reader(theirs, self.server.atlas), request.replace(f" {_API}", " ", 1), query)

    def _serve_reader(self, reader: Reader, request: str, query: str) -> None:
        if visibility.NAMELESS.fullmatch(request):
            self._relay(self._as_asked())
        elif request == "POST v2/search/saved":  # with a GUID, Atlas would write over anybody's entity
            self._relay(self._post("v2/search/saved", {**self._document(), "guid": None}))
        elif request in visibility.LEFT_EMPTY:
            self._answer(visibility.LEFT_EMPTY[request])
        elif visibility.SEARCHES.fullmatch(request):
            self._search(reader, query, quick=request.endswith("quick"))
        elif visibility.LOOK_UPS.fullmatch(request):
            reader.require(request)
            if (reply := self._as_asked()).status != HTTPStatus.OK:
                raise Hidden
            self._answer(reader.censored(json.load(reply)))
        else:
            self._refuse(HTTPStatus.FORBIDDEN, _ADMINS_ONLY)

    def _search(self, reader: Reader, query: str, quick: bool) -> None:
        search = reader.narrowed(self._document() if self.command == "POST" else dict(parse_qsl(query)), quick)
        self._headers["user-agent"] = "dmsctl"  # it changes nothing, and a browser's GET has no token against forgery
        if (reply := self._post("v2/search/basic", search)).status != HTTPStatus.OK:
            return self._relay(reply)
        results = reader.results(search, json.load(reply))
        return self._answer({"searchResults": results, "aggregationMetrics": {}} if quick else results)

    def _ask(self, method: str, target: str, body: bytes | None = None) -> HTTPResponse:
        # A read that meets a write in Atlas's database can lose a deadlock.
        only_reads = method == "GET" or target.partition("?")[0] == f"{_API}v2/search/basic"
        for pause in _PAUSES if only_reads else ():
            if (reply := self._ask_once(method, target, body)).status != HTTPStatus.INTERNAL_SERVER_ERROR:
                return reply
            reply.close()
            time.sleep(pause)
        return self._ask_once(method, target, body)

    def _ask_once(self, method: str, target: str, body: bytes | None) -> HTTPResponse:
        connection = HTTPConnection(self.server.address, timeout=600)
        connection.request(method, target, body, {**self._headers, "connection": "close"})
        return connection.getresponse()

    def _as_asked(self, limit: int = _USUAL_BODY) -> HTTPResponse:
        return self._ask(self.command, self.path, self._body(limit) or None)

    def _body(self, limit: int = _USUAL_BODY) -> bytes:
        if (length := int(self.headers.get("Content-Length", 0))) > limit:
            raise Malformed("The request is too long.")
        return self.rfile.read(length)

    def _document(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._body()))
        except (TypeError, ValueError):
            raise Malformed("The request must be a JSON object.") from None

    def _post(self, path: str, document: dict[str, Any]) -> HTTPResponse:
        self._headers["content-type"] = "application/json"
        return self._ask("POST", _API + path, json.dumps(document).encode())

    def _begin(self, status: int, headers: list[tuple[str, str]]) -> None:
        self.send_response_only(status)
        for name, text in [*headers, *([("Set-Cookie", self._new_cookie)] if self._new_cookie else [])]:
            if name.lower() not in _NOT_PASSED_ON:
                self.send_header(name, text)
        self.end_headers()

    def _relay(self, reply: HTTPResponse) -> None:
        self._begin(reply.status, reply.getheaders())
        shutil.copyfileobj(reply, self.wfile)

    def _answer(self, document: Any, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._begin(status, [("Content-Type", "application/json"), ("Cache-Control", "no-store")])
        self.wfile.write(json.dumps(document).encode())

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._answer({"errorCode": f"ATLAS-{status.value}-DMS", "errorMessage": reason}, status)

    def address_string(self) -> str:
        return "nginx"


if __name__ == "__main__":
    Gate(json.loads(Path(sys.argv[1]).read_bytes())).serve_forever()
