"""The user's own machine. dms-transfer opens WebSockets to this process, and answers one request at a time on each."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web

from ..errors import Changed, Failed, Interrupted, Paused
from ..sockets import listen
from .place import MB, Chunks, Entry, FileSystem

_PATIENCE = 30  # seconds
_LARGEST_LISTING = 256 * MB


class ClientLeft(Paused):
    def __init__(self) -> None:
        super().__init__("It needs dms-transfer on your machine. Run the same command again.")


class Client(FileSystem):
    files_at_once = 16

    async def open(self, cleanup: AsyncExitStack) -> str:
        self._idle: asyncio.Queue[tuple[web.WebSocketResponse, asyncio.Event]] = asyncio.Queue()
        self._busy, self._open = 0, ExitStack()
        runner = web.ServerRunner(web.Server(self._accept, access_log=None), shutdown_timeout=2)
        await listen(runner, self.settings["channel"]["socket"])
        cleanup.callback(Path(self.settings["channel"]["socket"]).unlink, missing_ok=True)
        cleanup.push_async_callback(runner.cleanup)
        cleanup.enter_context(self._open)
        return self.end.address.path

    async def _accept(self, request: web.BaseRequest) -> web.StreamResponse:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Transfer {self.settings['channel']['key']}".encode()):
            return web.Response(status=404)
        channel = web.WebSocketResponse(compress=False, max_msg_size=_LARGEST_LISTING, timeout=1)
        await channel.prepare(request)
        self._open.callback((ended := asyncio.Event()).set)
        self._idle.put_nowait((channel, ended))
        await ended.wait()
        return channel

    @asynccontextmanager
    async def _channel(self, action: str, path: str, **arguments: object) -> AsyncIterator[web.WebSocketResponse]:
        while True:
            try:
                channel, ended = await asyncio.wait_for(self._idle.get(), _PATIENCE)
                break
            except TimeoutError:
                if not self._busy:
                    raise ClientLeft from None
        self._busy += 1
        try:
            await channel.send_json({"action": action, "path": path, **arguments})
            yield channel
        except BaseException as error:
            ended.set()  # the two sides may be out of step; the client opens another
            if isinstance(error, ConnectionError):
                raise Interrupted("The connection to your machine was lost.") from None
            raise
        else:
            self._idle.put_nowait((channel, ended))
        finally:
            self._busy -= 1

    async def _ask(self, action: str, path: str, **arguments: object) -> Any:
        async with self._channel(action, path, **arguments) as channel:
            return _result(await channel.receive())

    async def stat(self, path: str) -> Entry | None:
        return Entry(**found) if (found := await self._ask("stat", path)) else None

    async def children(self, folder: str) -> list[Entry]:
        return [Entry(**found) for found in await self._ask("children", folder)]

    async def read(self, file: Entry, offset: int = 0) -> Chunks:
        async with self._channel("read", file.path, offset=offset) as channel:
            while (message := await channel.receive()).type == WSMsgType.BINARY:
                yield message.data
            now = _result(message)
        if file.stamp not in ("", now["stamp"]):
            raise Changed("It changed while it was read.")

    async def own_sha256(self, file: Entry) -> str | None:
        return str(await self._ask("sha256", file.path))

    async def make_folder(self, path: str) -> None:
        await self._ask("make_folder", path)

    async def write(self, path: str, chunks: Chunks, offset: int, size: int | None, mode: int | None) -> None:
        async with self._channel("write", path, offset=offset, mode=mode) as channel:
            async for chunk in chunks:
                await channel.send_bytes(chunk)
            await channel.send_bytes(b"")
            _result(await channel.receive())

    async def rename(self, path: str, name: str, replace: bool) -> None:
        await self._ask("rename", path, name=name)

    async def remove(self, path: str) -> None:
        await self._ask("remove", path)


def _result(message: Any) -> Any:
    if message.type != WSMsgType.TEXT:
        raise ConnectionError
    if "error" in (answer := message.json()):
        raise Failed(f"Your machine says: {answer['error']}.")
    return answer["result"]
