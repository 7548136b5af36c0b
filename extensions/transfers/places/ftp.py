"""An FTP server, with a connection for each file that is under way."""

import asyncio
import posixpath
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import aioftp

from ..errors import Changed, Failed, Interrupted, LoginRefused
from ..guard import Guard
from .place import MB, Chunks, Entry, Place

_PATIENCE = 300  # seconds


class Ftp(Place):
    files_at_once = 4
    coarse_stamps = True
    costly_to_reread = True

    async def open(self, cleanup: AsyncExitStack) -> str:
        address, guard = self.end.address, Guard(self.settings["hosts"])
        if self.end.named:
            guard = await guard.allowing(address.name, address.port)
        self._peer, self._cleanup = await guard.address_of(address.name, address.port), cleanup
        self._idle: list[aioftp.Client] = []
        self._places = asyncio.Semaphore(self.files_at_once)
        async with self._client("/"):  # so that a wrong password is tried once
            return address.path

    async def _connect(self) -> aioftp.Client:
        client = aioftp.Client(socket_timeout=_PATIENCE, connection_timeout=30, parse_list_line_custom=_total_line)
        login = self.end.login
        # A server names the address of each data connection, and could name any.
        client._open_connection = partial(self._dial, client._open_connection)  # type: ignore[method-assign]
        self._cleanup.callback(client.close)
        await client.connect(self._peer, self.end.address.port)
        try:
            await client.login(login.get("user", "anonymous"), login.get("password", "anonymous@"))
        except aioftp.StatusCodeError as error:
            if error.received_codes[-1] == "530":
                raise (LoginRefused if login else Failed)(f"{self.end.address.origin} refused the login.") from None
            raise
        return client

    async def _dial(self, connect: Any, _: str, port: int) -> Any:
        return await connect(self._peer, port)

    @asynccontextmanager
    async def _client(self, path: str) -> AsyncIterator[aioftp.Client]:
        who = self.end.address.origin
        if {"\r", "\n"} & {*path, *"".join(self.end.login.values())}:
            raise Failed("FTP cannot carry a line break in a name or a password.")
        async with self._places:
            try:
                yield (client := self._idle.pop() if self._idle else await self._connect())
            except aioftp.StatusCodeError as error:
                code = error.received_codes[-1]
                raise (Interrupted if code[0] == "4" else Failed)(
                    f"{who} says: {code} {error.info[-1].strip()}"
                ) from None
            except UnicodeError:
                raise Failed(f"{who} has a name that is not UTF-8.") from None
            except ValueError:
                raise Failed(f"{who} gives an answer that cannot be read.") from None
            except OSError as error:
                raise Interrupted(f"{who} cannot be reached: {error.strerror or 'it does not answer'}.") from None
            self._idle.append(client)

    async def stat(self, path: str) -> Entry | None:
        """SIZE, MDTM and CWD are what all servers know, and they follow links."""
        async with self._client(path) as client:
            await client.command("TYPE I", "200")
            with suppress(aioftp.StatusCodeError):
                await client.command(f"CWD {path}", "2xx")
                return Entry(path, "folder")
            code, lines = await client.command(f"SIZE {path}", ("213", "5xx"))
            if code != "213":
                return None
            code, modified = await client.command(f"MDTM {path}", ("213", "5xx"))
            return Entry(path, "file", size := int(lines[-1]), f"{size}{modified[-1]}" if code == "213" else "")

    async def children(self, folder: str) -> list[Entry]:
        async with self._client(folder) as client:
            await client.command(f"CWD {folder}", "2xx")  # LIST would take a name for a pattern, or for options
            kinds = {path.name: facts["type"] for path, facts in await client.list()}
        names = (name for name in kinds if name not in ("", "..") and kinds[name] not in ("cdir", "pdir"))
        return [Entry(posixpath.join(folder, name), "folder" if kinds[name] == "dir" else "file") for name in names]

    async def described(self, listed: Entry) -> Entry | None:
        if listed.kind != "file":
            return listed
        found = await self.stat(listed.path)
        return found if not found or found.kind == "file" else Entry(listed.path, "other")

    async def read(self, file: Entry, offset: int = 0) -> Chunks:
        async with self._client(file.path) as client, client.download_stream(file.path, offset=offset) as stream:
            async for chunk in stream.iter_by_block(MB):
                yield chunk
        if await self.stat(file.path) != file:
            raise Changed("It changed while it was read.")


def _total_line(b: bytes) -> Any:
    """Some servers begin a listing as ls does. aioftp passes over an entry named `.`."""
    if not re.fullmatch(rb"total [0-9]+\s*", b):
        raise ValueError
    return PurePosixPath("."), {}
