"""Sensors' messages: checked here, kept and rolled by NiFi, and written here to their collection."""

import hmac
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from http import HTTPStatus

from aiohttp import web
from yarl import URL

from .addresses import Address
from .dispatch import Dispatcher
from .errors import Damaged, Failed, Interrupted
from .places import http
from .places.hdfs import Hdfs
from .places.place import Chunks, Digests
from .rules import End
from .selection import PART_ENDING

_ON_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")


def as_lines(body: bytes, content_type: str) -> bytes:
    """In JSON, a line break is only ever a space."""
    body = body.removeprefix(b"\xef\xbb\xbf")
    lines = body.translate(_ON_ONE_LINE).strip() if content_type == "application/json" else body
    return lines if lines.endswith(b"\n") else lines + b"\n"


class Streams:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._session = dispatcher, http.new_session(patience=60, keepalive_timeout=5)

    async def receive(self, request: web.Request) -> web.Response:
        """NiFi answers when the message is on its disk, and only then does the sender hear of it."""
        stream = self._dispatcher.rules.streams.get(name := request.match_info["name"])
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        is_right = stream and hmac.compare_digest(token.strip().encode(errors="replace"), stream["token"].encode())
        if not (stream and is_right and scheme.lower() == "bearer"):
            return web.json_response(
                {"error": "There is no stream with this name and token."}, status=HTTPStatus.UNAUTHORIZED
            )
        if request.content_type.startswith("multipart/") or not (body := await request.read()).strip():
            raise Failed("Send the message itself as the body.")
        url, lines = URL(f"http://127.0.0.1:{stream['port']}/{name}"), as_lines(body, request.content_type)
        async with http.request(self._session, "NiFi", "POST", url, data=lines) as reply:
            if reply.status != HTTPStatus.OK:
                raise Interrupted(f"NiFi answers {reply.status} {reply.reason}.")
        return web.json_response({"stored": True})

    async def store(self, request: web.Request) -> web.Response:
        """NiFi sends a roll again until it hears that it is stored, and it has the same name each time."""
        name, failing = request.match_info["name"], self._dispatcher.failing_streams
        try:
            await self._write(name, request)
        except (Failed, Interrupted) as error:
            failing[name] = str(error), failing.get(name, ("", time.time()))[1]
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE, text=str(error))
        failing.pop(name, None)
        return web.Response(text="stored")

    async def _write(self, name: str, request: web.Request) -> None:
        if not (stream := self._dispatcher.rules.streams.get(name)):
            raise Failed("It has left platform.yml, and messages still wait in NiFi.")
        first, roll = datetime.fromtimestamp(int(request.match_info["first"]) / 1000, UTC), request.match_info["roll"]
        folder, digests, size = f"{stream['folder']}/{first:%Y-%m-%d}", Digests(), int(request.match_info["size"])
        path = f"{folder}/{first:%Y%m%dT%H%M%S}.{first.microsecond // 1000:03}Z-{roll[:13]}.{stream['extension']}"

        async def chunks() -> Chunks:
            async for chunk in request.content.iter_any():
                digests.add(chunk)
                yield chunk

        async with AsyncExitStack() as cleanup:
            hdfs = Hdfs(
                End(Address("hdfs", "", folder)), stream["user"], {**self._dispatcher.settings, "standing": False}
            )
            await hdfs.open(cleanup)
            if await hdfs.stat(path):
                return
            await hdfs.make_folder(folder)
            await hdfs.write(part := f"{folder}/.dms-{roll}{PART_ENDING}", chunks(), 0, size, None)
            if digests.size != size or not await hdfs.holds(part, digests):
                raise Damaged
            await hdfs.rename(part, path, replace=False)
