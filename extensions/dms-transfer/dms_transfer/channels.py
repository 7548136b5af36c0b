"""WebSockets to the platform, over which it reads or writes this machine's files."""

import json
import threading
import time
from contextlib import suppress
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from dms_transfer.local_files import LocalFiles
from dms_transfer.service import Service

_MOST = 16
_QUESTIONS = ("stat", "children", "sha256", "make_folder", "rename", "remove")


class Channels:
    """Another is opened whenever all are busy, so a single small file costs few."""

    def __init__(self, service: Service, id: str, key: str, files: LocalFiles) -> None:
        self._url, self._tls = f"wss{service.url[5:]}/transfers/v1/transfers/{id}/channel", service.tls
        self._key, self._files = key, files
        self._turn, self._opened, self._busy = threading.Lock(), 0, 0
        self._count(0)

    def _count(self, change: int) -> None:
        with self._turn:
            self._busy += change
            if self._busy == self._opened < _MOST:
                for _ in range(more := min(self._opened or 1, _MOST - self._opened)):
                    threading.Thread(target=self._keep_open, daemon=True).start()
                self._opened += more

    def _keep_open(self) -> None:
        # No pings: while the other side is slow, the answer to one waits behind the data.
        options: dict[str, Any] = {"compression": None, "max_size": None, "max_queue": 4, "ping_interval": None}
        headers, pause = {"Authorization": f"Transfer {self._key}"}, 0.02
        while True:
            with (
                suppress(OSError, WebSocketException),
                connect(self._url, ssl=self._tls, additional_headers=headers, **options) as channel,
            ):
                pause = 0.02
                for request in channel:
                    self._count(1)
                    try:
                        channel.send(json.dumps(self._answer(channel, **json.loads(request))))
                    finally:
                        self._count(-1)
            time.sleep(pause := min(pause * 1.3, 3))

    def _answer(self, channel: ClientConnection, action: str, path: str, **arguments: Any) -> dict[str, Any]:
        incoming = iter(channel.recv, b"") if action == "write" else iter(())
        try:
            if action == "write":
                self._files.write(path, incoming, **arguments)  # type: ignore[arg-type]
                return {"result": None}
            if action == "read":
                for chunk in self._files.read(path, **arguments):
                    channel.send(chunk)
                return {"result": self._files.stat(path) or {"stamp": "gone"}}
            return {"result": getattr(self._files, action)(path, **arguments) if action in _QUESTIONS else None}
        except OSError as error:
            for _ in incoming:  # the platform listens only when it has sent all
                pass
            return {"error": error.strerror or str(error)}
