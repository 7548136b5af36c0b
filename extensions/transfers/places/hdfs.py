"""HDFS as one user, through an HttpFS on loopback. Unlike WebHDFS, it keeps its connections from file to file."""

import asyncio
import posixpath
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
from yarl import URL

from ....plugins.module_utils import webhdfs
from ....plugins.module_utils.process import Refusal
from ....plugins.module_utils.tokens import hadoop_cookie
from ..errors import Changed, Failed, Interrupted
from . import http
from .place import MB, Chunks, Digests, Entry, FileSystem

_OPEN_AT_ONCE = 12
# Each open file holds a whole block of the quota, so a small one gets a small block.
_SMALL_BLOCK = 16 * MB
_LASTING = "AccessControl|Authorization|Quota|FileAlreadyExists|ParentNotDirectory|InvalidPath|IllegalArgument|TooLong"


class _Missing(Changed):
    pass


class Hdfs(FileSystem):
    shows_unfinished = False
    appends_only = True

    async def open(self, cleanup: AsyncExitStack) -> str:
        self._session = await cleanup.enter_async_context(http.new_session(limit=_OPEN_AT_ONCE))
        self._namenode, self._turn = webhdfs.FileSystem(**self.settings["hdfs"]["namenode"]), asyncio.Lock()
        return self.end.address.path

    @asynccontextmanager
    async def _request(
        self, method: str, path: str, operation: str, body: Any = None, **parameters: object
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        _require_valid(path)
        hdfs = self.settings["hdfs"]
        url = URL(f"{hdfs['url']}/webhdfs/v1{quote(path)}?{urlencode({'op': operation, **parameters})}", encoded=True)
        headers = {"Cookie": hadoop_cookie(self.user, hdfs["secret"]), "Content-Type": "application/octet-stream"}
        try:
            async with self._session.request(method, url, data=body, headers=headers) as reply:
                if not reply.ok:
                    raise await _error_of(reply)
                yield reply
        except (aiohttp.ClientError, TimeoutError):
            raise Interrupted("HDFS does not answer.") from None

    async def _ask(self, method: str, path: str, operation: str, **parameters: object) -> Any:
        async with self._request(method, path, operation, None, **parameters) as reply:
            return await reply.json(content_type=None)

    async def stat(self, path: str) -> Entry | None:
        with suppress(_Missing):
            return _entry(path, (await self._ask("GET", path, "GETFILESTATUS"))["FileStatus"])
        return None

    async def children(self, folder: str) -> list[Entry]:
        statuses = (await self._ask("GET", folder, "LISTSTATUS"))["FileStatuses"]["FileStatus"]
        return [_entry(posixpath.join(folder, status["pathSuffix"]), status) for status in statuses]

    async def read(self, file: Entry, offset: int = 0) -> Chunks:
        async with self._request("GET", file.path, "OPEN", offset=offset) as reply:
            async for chunk in reply.content.iter_any():
                yield chunk
        # An open file is listed with its whole blocks, unless its writer has published more for others to read.
        if self.settings["standing"] or not (file.size or 0) % MB:
            blocks = (await self._ask("GET", file.path, "GET_BLOCK_LOCATIONS", offset=0, length=0))["LocatedBlocks"]
            if blocks["isUnderConstruction"]:
                raise Changed("It is still being written.")

    async def holds(self, path: str, digests: Digests) -> bool:
        """The DataNodes combine the CRCs that they checked as the data came."""
        checksum = (await self._ask("GET", path, "GETFILECHECKSUM"))["FileChecksum"] if digests.size else {}
        if checksum.get("algorithm") != "COMPOSITE-CRC32C":
            return await super().holds(path, digests)
        return int(checksum["bytes"], 16) == digests.crc32c

    async def make_folder(self, path: str) -> None:
        # Without the unmasked mode, a collection's writers would be masked out of it.
        await self._ask("PUT", path, "MKDIRS", permission=755, unmaskedpermission=777)

    async def write(self, path: str, chunks: Chunks, offset: int, size: int | None, mode: int | None) -> None:
        options: dict[str, object] = {"permission": 644, "unmaskedpermission": 666, "overwrite": "true"}
        if mode is not None:
            options |= {"permission": f"{mode:o}", "unmaskedpermission": f"{mode:o}"}
        if size is not None and size <= _SMALL_BLOCK:
            options["blocksize"] = _SMALL_BLOCK
        method, operation, options = ("POST", "APPEND", {}) if offset else ("PUT", "CREATE", options)
        with http.Body(chunks) as body:
            async with self._request(method, path, operation, body, data="true", **options) as reply:
                await reply.read()

    async def rename(self, path: str, name: str, replace: bool) -> None:
        _require_valid(name)
        if not replace and (await self._ask("PUT", path, "RENAME", destination=name))["boolean"]:
            return
        options = {"destination": name, "renameoptions": "OVERWRITE", "doas": self.user}
        try:
            async with self._turn:  # HttpFS cannot replace a file in one step
                await asyncio.to_thread(self._namenode, "PUT", path, "RENAME", **options)
        except Refusal as refusal:
            raise (Interrupted if "safe mode" in str(refusal) else Failed)(str(refusal)) from None

    async def remove(self, path: str) -> None:
        await self._ask("DELETE", path, "DELETE")


def _require_valid(path: str) -> None:
    if re.search("[:\ud800-\udfff]", path):
        raise Failed("HDFS cannot hold a name that has a colon, or that is not UTF-8.")


def _entry(path: str, status: dict[str, Any]) -> Entry:
    stamp = f"{status['fileId']} {status['length']} {status['modificationTime']}"
    kind = "folder" if webhdfs.is_folder(status) else "file"
    return Entry(path, kind, status["length"], stamp, int(status["permission"], 8))  # type: ignore[arg-type]


async def _error_of(reply: aiohttp.ClientResponse) -> Exception:
    remote = (await reply.json())["RemoteException"] if reply.content_type == "application/json" else {}
    message = f"HDFS says: {str(remote.get('message') or reply.reason).splitlines()[0]}"
    if reply.status == HTTPStatus.NOT_FOUND:
        return _Missing(message)
    is_lasting = re.search(_LASTING, f"{remote.get('exception')}") or reply.status == HTTPStatus.BAD_REQUEST
    return Failed(message) if is_lasting else Interrupted(message)
