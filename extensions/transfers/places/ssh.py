"""A cluster or an SFTP server, over several connections at once."""

import asyncio
import itertools
import posixpath
import re
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Iterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, contextmanager, suppress
from typing import Any, cast

import asyncssh

from .. import ssh_keys
from ..errors import Changed, Failed, Interrupted, LoginRefused, Paused
from ..guard import Guard
from .overlap import in_pieces, overlapped
from .place import MB, WINDOW, Chunks, Entry, FileSystem

_USUAL_CHANNELS = 4
_PIECE = 255 << 10  # the most that OpenSSH sends in one answer
_LARGE = MB  # a smaller file is read back sooner than a shell starts
_COMMANDS_AT_ONCE = 6  # OpenSSH allows ten sessions
# The name goes in on standard input, so that no shell reads it. OpenSSL uses the processor's SHA instructions.
_SHA256 = 'xargs -0 sh -c \'openssl dgst -sha256 -r < "$0" || sha256sum < "$0"\''
_OPTIONS: dict[str, Any] = {
    "config": None,
    "agent_path": None,
    "gss_host": None,
    "x509_trusted_certs": None,
    "encryption_algs": "^aes128-gcm@openssh.com,aes256-gcm@openssh.com",
    "compression_algs": ["none"],
    "window": WINDOW // 2,
    "max_pktsize": 128 << 10,
    "connect_timeout": 60,
    "keepalive_interval": 10,
    "keepalive_count_max": 6,
}


def _encoded(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


class Ssh(FileSystem):
    coarse_stamps = True  # whole seconds
    holes = 2 * WINDOW

    async def open(self, cleanup: AsyncExitStack) -> str:
        address, named, self._cleanup = self.end.address, self.end.named, cleanup
        self._name, self._commands, self._has_shell = address.name, asyncio.Semaphore(_COMMANDS_AT_ONCE), True
        self._server, self._tunnel = named, None
        if address.kind == "sftp":
            pinned = named.get("host_key") or self.end.login.get("host_key", "").splitlines()
            host = address.name if named else await Guard(self.settings["hosts"]).address_of(address.name, address.port)
            self._server, self._has_shell = {"host": host, "port": address.port, "host_key": pinned}, False
            if not pinned:
                raise Paused(f"{address.origin} needs a host key. Store one with: dms-transfer credentials set")
        if jump := named.get("jump"):
            self._tunnel = await self._connect(jump, self.end.login.get("jump_user"))
        self._connection = await self._connect(self._server)
        with self._explained():
            self._channels = [await self._connection.start_sftp_client(path_encoding=None)]
            self._sftp, self._turns = self._channels[0], itertools.count()
            if f"{address.path}/".startswith("/~/"):
                home = await self._sftp.realpath(b".")
                return home.decode(errors="surrogateescape").rstrip("/") + (address.path[2:] or "/")
        return address.path

    async def _connect(self, server: dict[str, Any], user: str | None = None) -> asyncssh.SSHClientConnection:
        host, user = server["host"], user or self.end.login.get("user")
        pinned = [asyncssh.import_public_key(key) for key in server["host_key"]]
        login = {**ssh_keys.options_for(self.end.login, self._name), "username": user}
        try:
            connection = await asyncssh.connect(
                host, server["port"], tunnel=self._tunnel, known_hosts=(pinned, [], []), **login, **_OPTIONS
            )
        except asyncssh.PermissionDenied:
            raise LoginRefused(f"{host} refused the login of {user}.") from None
        except (asyncssh.HostKeyNotVerifiable, asyncssh.KeyExchangeFailed) as error:
            raise Failed(f"{host} did not show its pinned host key, so nothing was sent. {error.reason}.") from None
        except (OSError, asyncssh.Error) as error:
            raise Interrupted(f"{host} cannot be reached: {error or 'it does not answer'}.") from None
        self._cleanup.callback(connection.abort)
        return connection

    async def widen(self) -> None:
        """The first connection has shown that the login works. A site may allow no more."""

        async def add() -> None:
            with suppress(Failed, Interrupted, Paused, asyncssh.Error):
                self._channels.append(await (await self._connect(self._server)).start_sftp_client(path_encoding=None))

        await asyncio.gather(*(add() for _ in range(self.end.named.get("channels", _USUAL_CHANNELS) - 1)))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (asyncssh.SFTPConnectionLost, asyncssh.SFTPNoConnection, asyncssh.DisconnectError, ConnectionError):
            raise Interrupted(f"The connection to {self._name} was lost.") from None
        except asyncssh.SFTPNoSuchFile:
            raise Changed(f"{self._name} says: No such file or folder.") from None
        except asyncssh.SFTPFailure as error:
            raise Failed(f"{self._name} says: {error.reason}. Is the disk or your quota there full?") from None
        except asyncssh.Error as error:
            raise Failed(f"{self._name} says: {error.reason}.") from None

    def _next(self) -> asyncssh.SFTPClient:
        return self._channels[next(self._turns) % len(self._channels)]

    @asynccontextmanager
    async def _handles(
        self, path: str, size: int | None, first: str, others: str, mode: int | None = None
    ) -> AsyncIterator[list[asyncssh.SFTPClientFile]]:
        """Open a large file on every channel."""
        attributes, channel = asyncssh.SFTPAttrs(permissions=mode), self._next()
        with self._explained():
            handles = [await channel.open(_encoded(path), first, attributes)]
            try:
                if size is None or size > _LARGE:
                    rest = (other.open(_encoded(path), others) for other in self._channels if other is not channel)
                    handles += await asyncio.gather(*rest)
                yield handles
            finally:
                await (asyncio.gather(*(handle.close() for handle in handles)) if handles[1:] else handles[0].close())

    async def stat(self, path: str) -> Entry | None:
        with self._explained(), suppress(asyncssh.SFTPNoSuchFile):
            return _entry(path, await self._next().stat(_encoded(path)))
        return None

    async def children(self, folder: str) -> list[Entry]:
        with self._explained():
            found = {_decoded(name.filename): name.attrs for name in await self._next().readdir(_encoded(folder))}
        names = (name for name in found if name not in ("", ".", "..") and "/" not in name)
        return [_entry(posixpath.join(folder, name), found[name]) for name in names]

    async def described(self, listed: Entry) -> Entry | None:
        """A link to a file stands for the file. One to a folder could lead in a circle."""
        linked = await self.stat(listed.path) if listed.kind == "other" else None
        return linked if linked and linked.kind == "file" else listed

    async def read(self, file: Entry, offset: int = 0) -> Chunks:
        async with self._handles(file.path, file.size, "rb", "rb") as handles:
            turns = itertools.cycle(handles)

            async def fetch(start: int, length: int) -> bytes:
                handle, data = next(turns), b""
                while len(data) < length and (more := await handle.read(length - len(data), start + len(data))):
                    data += cast(bytes, more)
                return data

            async with aclosing(in_pieces(fetch, offset, file.size or 0, _PIECE)) as pieces:
                async for piece in pieces:
                    yield piece
            if file.stamp and file.stamp != _entry(file.path, await handles[0].stat()).stamp:
                raise Changed("It changed while it was read.")

    async def own_sha256(self, file: Entry) -> str | None:
        if not self._has_shell or (file.size or 0) <= _LARGE:
            return None
        async with self._commands:
            with suppress(asyncssh.ChannelOpenError), self._explained():
                done = await self._connection.run(_SHA256, input=_encoded(file.path) + b"\0", encoding=None)
                if digest := re.search(rb"(?m)^([0-9a-f]{64}) [ *](stdin|-)$", cast(bytes, done.stdout)):
                    return digest[1].decode()
        self._has_shell = False
        return None

    async def make_folder(self, path: str) -> None:
        with self._explained():
            try:
                await self._next().mkdir(_encoded(path))
            except asyncssh.SFTPNoSuchFile:
                await self.make_folder(posixpath.dirname(path))
                await self.make_folder(path)
            except (asyncssh.SFTPFailure, asyncssh.SFTPPermissionDenied):
                if not await self._next().isdir(_encoded(path)):
                    hint = f"Your home is hpc:{self._name}/~." if path.count("/") == 1 else ""
                    raise Failed(f"{self._name} does not let you make {path!r}. {hint}".strip()) from None

    async def write(self, path: str, chunks: Chunks, offset: int, size: int | None, mode: int | None) -> None:
        async with self._handles(path, size, "r+b" if offset else "wb", "r+b", mode) as handles:

            async def writes(position: int) -> AsyncGenerator[tuple[int, Awaitable[int]]]:
                turns = itertools.cycle(handles)
                async for chunk in chunks:
                    for start in range(0, len(chunk), _PIECE):
                        piece = chunk[start : start + _PIECE]
                        yield len(piece), next(turns).write(piece, position + start)
                    position += len(chunk)

            async with aclosing(overlapped(writes(offset))) as written:
                async for _ in written:
                    pass
            if mode is not None:
                await handles[0].chmod(mode)  # the umask has had its say

    async def rename(self, path: str, name: str, replace: bool) -> None:
        with self._explained():
            try:
                await self._next().posix_rename(_encoded(path), _encoded(name))
            except asyncssh.SFTPOpUnsupported:
                await self._next().rename(_encoded(path), _encoded(name))

    async def remove(self, path: str) -> None:
        with self._explained(), suppress(asyncssh.SFTPNoSuchFile):
            await self._next().remove(_encoded(path))


def _decoded(name: bytes | str) -> str:
    return cast(bytes, name).decode(errors="surrogateescape")


def _entry(path: str, found: asyncssh.SFTPAttrs) -> Entry:
    if found.type == asyncssh.FILEXFER_TYPE_REGULAR:
        return Entry(path, "file", found.size, f"{found.size} {found.mtime}", (found.permissions or 0o644) & 0o777)
    return Entry(path, "folder" if found.type == asyncssh.FILEXFER_TYPE_DIRECTORY else "other")
