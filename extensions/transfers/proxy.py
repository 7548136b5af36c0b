"""Sends a source's requests through the site's proxy, which reaches more than users may."""

from dataclasses import dataclass

from aiohttp import ClientHandlerType, ClientRequest, ClientResponse
from yarl import URL

from .guard import Guard


@dataclass(frozen=True)
class Proxy:
    url: URL
    direct: list[str]
    guard: Guard
    named: URL | None
    """The server that the operator has allowed."""

    def serves(self, url: URL) -> bool:
        return not any(f".{url.raw_host}".endswith(f".{name}") for name in self.direct)

    async def __call__(self, request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
        """aiohttp calls this for every request, also after a redirect."""
        if not (self.named and request.url.origin() == self.named.origin()):
            await self.guard.require_name(request.url.raw_host or "", request.url.port or 0)
        if self.serves(request.url):
            request.update_proxy(self.url, None, None)
        return await send(request)
