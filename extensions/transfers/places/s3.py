"""A bucket: on AWS, or at the endpoint that the operator or the user's stored login names."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from urllib.parse import quote, unquote_plus, urlencode
from xml.etree import ElementTree

import aiohttp
from yarl import URL

from ..errors import Failed
from . import http
from .place import Entry
from .web import Web


class S3(Web):
    wildcards = "*?["
    shows_unfinished = False

    async def open(self, cleanup: AsyncExitStack) -> str:
        path, self._region = await super().open(cleanup), self._option("region") or "us-east-1"
        if not self._option("endpoint") and not self._option("region"):
            async with http.request(self._session, "AWS", "HEAD", self._url_of("/"), allow_redirects=False) as reply:
                self._region = reply.headers.get("x-amz-bucket-region", self._region)
            self._server = self._server.with_host(f"s3.{self._region}.amazonaws.com")
        return path

    def _option(self, name: str) -> str | None:
        """A user's own endpoint must not replace the one that the guard lets through."""
        return (self.end.named or self.end.login).get(name)

    def _endpoint(self) -> URL:
        return URL(self._option("endpoint") or f"https://s3.{self._option('region') or 'us-east-1'}.amazonaws.com")

    def _url_of(self, path: str, query: str = "") -> URL:
        return URL(f"{str(self._server).rstrip('/')}/{self.end.address.name}{quote(path)}{query}", encoded=True)

    def _signed(self, url: URL, headers: dict[str, str]) -> dict[str, str]:
        if "user" not in (login := self.end.login):
            return headers
        from botocore.auth import S3SigV4Auth  # slow to import
        from botocore.awsrequest import AWSRequest
        from botocore.credentials import Credentials

        request = AWSRequest("GET", str(url), headers)
        keys = Credentials(login["user"], login.get("password", ""), login.get("token"))
        S3SigV4Auth(keys, "s3", self._region).add_auth(request)
        return dict(request.headers)

    def _stamp_of(self, reply: aiohttp.ClientResponse) -> str:
        return reply.headers.get("ETag", "").strip('"')

    async def stat(self, path: str) -> Entry | None:
        if file := path != "/" and await super().stat(path):
            return file
        async for _ in self._listed(path):
            return Entry(path, "folder")
        return None

    async def children(self, folder: str) -> list[Entry]:
        found = [entry async for entry in self._listed(folder)]
        self._ranged.update(entry.path for entry in found)
        start = folder.rstrip("/") + "/"
        names = {entry: entry.path.removeprefix(start) for entry in found if entry.path.startswith(start)}
        return [entry for entry, name in names.items() if name not in ("", ".", "..") and "/" not in name]

    async def _listed(self, folder: str) -> AsyncIterator[Entry]:
        prefix = f"{folder.rstrip('/')}/"[1:]
        query = {"list-type": "2", "encoding-type": "url", "delimiter": "/", "prefix": prefix}
        while True:
            _, text = await self._page(self._url_of("", f"?{urlencode(query, quote_via=quote)}"))
            try:
                page = ElementTree.fromstring(text)
            except ElementTree.ParseError:
                raise Failed(f"{self._server} does not answer as S3 does.") from None
            decoded = unquote_plus if page.findtext("{*}EncodingType") else str
            for key in page.iterfind("{*}CommonPrefixes/{*}Prefix"):
                yield Entry("/" + decoded(key.text or "").removesuffix("/"), "folder")
            for item in page.iterfind("{*}Contents"):
                name, size, stamp = (item.findtext(f"{{*}}{field}", "") for field in ("Key", "Size", "ETag"))
                yield Entry(f"/{decoded(name)}", "file", int(size), stamp.strip('"'))
            if not (token := page.findtext("{*}NextContinuationToken")):
                return
            query["continuation-token"] = token
