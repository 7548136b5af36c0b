"""A web server. A page that lists files, as Apache and nginx make them, is a folder."""

import asyncio
import hashlib
import posixpath
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from html.parser import HTMLParser
from http import HTTPStatus
from urllib.parse import quote, unquote

import aiohttp
from yarl import URL

from ..addresses import leads_up
from ..errors import Changed, Failed, LoginRefused
from ..guard import Guard
from ..proxy import Proxy
from . import http
from .overlap import in_pieces
from .place import MB, WINDOW, Chunks, Entry, Place

_CONNECTIONS = 4  # what Copernicus allows one account
_LARGEST_PAGE = 64 * MB


class Web(Place):
    files_at_once = _CONNECTIONS
    wildcards = "*["
    costly_to_reread = True

    async def open(self, cleanup: AsyncExitStack) -> str:
        address, guard, tls = self.end.address, Guard(self.settings["hosts"]), ssl.create_default_context()
        self._server = self._endpoint()
        named, way_out = self._server if self.end.named else None, []
        if proxy := self.settings["proxy"]:
            way_out = [through := Proxy(URL(proxy["url"]), proxy["direct"], guard, named)]
            guard = await guard.allowing(through.url.raw_host or "", through.url.port or 0)
        if named and not (proxy and through.serves(named)):
            guard = await guard.allowing(named.raw_host or "", named.port or 0)
        if authority := self.end.named.get("ca"):
            tls.load_verify_locations(cadata=authority)
        session = http.new_session(middlewares=way_out, ssl=tls, socket_factory=guard.new_socket, limit=_CONNECTIONS)
        self._session = await cleanup.enter_async_context(session)
        self._spellings = {address.path.rstrip("/") or "/": address.as_typed}
        self._ranged: set[str] = set()
        self._has_worked = False
        return address.path

    def _endpoint(self) -> URL:
        return URL(self.end.address.origin)

    def _url_of(self, path: str) -> URL:
        return URL(f"{self._server}{self._spellings.get(path) or quote(path)}", encoded=True)

    def _signed(self, url: URL, headers: dict[str, str]) -> dict[str, str]:
        """aiohttp drops this header when a redirect leaves the server."""
        if token := (login := self.end.login).get("token"):
            return {**headers, "Authorization": f"Bearer {token}"}
        if "user" in login:
            return {**headers, "Authorization": aiohttp.encode_basic_auth(login["user"], login.get("password", ""))}
        return headers

    @asynccontextmanager
    async def _get(self, url: URL, **headers: str) -> AsyncIterator[aiohttp.ClientResponse]:
        who = self.end.address.origin
        async with http.request(self._session, who, "GET", url, headers=self._signed(url, headers)) as reply:
            is_untried = self.end.login and not self._has_worked and reply.url.origin() == url.origin()
            if reply.status == HTTPStatus.UNAUTHORIZED and is_untried:
                raise LoginRefused(f"{who} refused the login.")
            if reply.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                raise Changed(f"{who} no longer has it.")
            if not reply.ok and reply.status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                raise Failed(f"{who} answers {reply.status} {reply.reason}.")
            if reply.content_type == "text/html" and _last_name(reply.url) != _last_name(url):
                raise Failed(f"{who} sends another page in its place, such as a form to sign in.")
            self._has_worked = True
            yield reply

    async def stat(self, path: str) -> Entry | None:
        """Not HEAD, which a signed URL does not allow."""
        with suppress(Changed):
            async with self._get(self._url_of(path), Range="bytes=0-0") as reply:
                if reply.url.path.endswith("/") and reply.content_type == "text/html":
                    return Entry(path, "folder")
                if reply.status == HTTPStatus.OK:
                    return Entry(path, "file", reply.content_length, self._stamp_of(reply))
                await reply.content.read(1)
                total = reply.headers.get("Content-Range", "/0").rpartition("/")[2]
                if total.isdecimal() and self._stamp_of(reply):
                    self._ranged.add(path)
                return Entry(path, "file", int(total) if total.isdecimal() else None, self._stamp_of(reply))
        return None

    def _stamp_of(self, reply: aiohttp.ClientResponse) -> str:
        """Two queries can give different files of the same age."""
        marks = [*filter(None, map(reply.headers.get, ("ETag", "Last-Modified")))]
        query = (reply.history or [reply])[0].url.raw_query_string
        return hashlib.sha256(repr([marks, query]).encode()).hexdigest() if marks else ""

    async def _page(self, url: URL) -> tuple[URL, bytes]:
        page = bytearray()
        async with self._get(url) as reply:
            async for chunk in reply.content.iter_any():
                page += chunk
                if len(page) > _LARGEST_PAGE:
                    raise Failed(f"The folder's listing is larger than {_LARGEST_PAGE // MB} MB.")
        return reply.url, bytes(page)

    async def children(self, folder: str) -> list[Entry]:
        url, links = self._url_of(folder), _Links()
        base, page = await self._page(url.with_path(url.raw_path.rstrip("/") + "/", encoded=True, keep_query=True))
        links.feed(page.decode(errors="replace"))
        found: dict[str, Entry] = {}
        for link in links.found:
            with suppress(ValueError):
                child = base.join(URL(link))
                parent, _, name = child.raw_path.removesuffix("/").rpartition("/")
                is_inside = (child.origin(), unquote(parent)) == (base.origin(), unquote(base.raw_path).rstrip("/"))
                name = unquote(name, errors="surrogateescape")
                is_a_name = name not in ("", ".") and not ({"/", "\0"} & {*name} or leads_up(name))
                if is_inside and is_a_name and not (child.query and name in found):
                    path, query = posixpath.join(folder, name), child.raw_query_string
                    self._spellings[path] = quote(path, errors="surrogateescape") + (query and f"?{query}")
                    found[name] = Entry(path, "folder" if child.path.endswith("/") else "file")
        return list(found.values())

    async def described(self, listed: Entry) -> Entry | None:
        return await self.stat(listed.path) if listed.kind == "file" and not listed.stamp else listed

    async def read(self, file: Entry, offset: int = 0) -> Chunks:
        async def fetch(start: int, length: int) -> bytes:
            async with self._get(self._url_of(file.path), Range=f"bytes={start}-{start + length - 1}") as reply:
                if (reply.status, self._stamp_of(reply)) != (HTTPStatus.PARTIAL_CONTENT, file.stamp):
                    raise Changed("It changed while it was read.")
                try:
                    return await reply.content.readexactly(length)
                except asyncio.IncompleteReadError:
                    raise Changed("It is shorter than it was listed.") from None

        if file.path in self._ranged and file.size and (offset or file.size > WINDOW):
            async with aclosing(in_pieces(fetch, offset, file.size, WINDOW // _CONNECTIONS)) as pieces:
                async for piece in pieces:
                    yield piece
            return
        async with self._get(self._url_of(file.path)) as reply:
            if offset and file.stamp != self._stamp_of(reply):
                raise Changed("It changed while it was read.")
            async for chunk in reply.content.iter_any():
                if chunk := chunk[offset:] if (skipped := min(offset, len(chunk))) else chunk:
                    yield chunk
                offset -= skipped


def _last_name(url: URL) -> str:
    return posixpath.basename(url.path.rstrip("/"))


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [value for name, value in attrs if (tag, name) == ("a", "href") and value]
