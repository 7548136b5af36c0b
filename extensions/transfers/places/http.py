"""What the places that speak HTTP share."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import aiohttp
from yarl import URL

from ..errors import Failed, Interrupted
from .place import MB, Chunks

_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def new_session(patience: int = 300, middlewares: Sequence[Any] = (), **connector: Any) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(**connector),
        timeout=aiohttp.ClientTimeout(sock_connect=30, sock_read=patience),
        headers={"Accept-Encoding": "identity"},
        middlewares=middlewares,
        auto_decompress=False,
        read_bufsize=MB,
    )


@asynccontextmanager
async def request(
    session: aiohttp.ClientSession, who: str, method: str, url: URL, **options: Any
) -> AsyncIterator[aiohttp.ClientResponse]:
    """aiohttp's own messages quote the URL, and with it any token."""
    try:
        async with session.request(method, url, **options) as reply:
            if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR or reply.status in _PASSING:
                raise Interrupted(f"{who} answers {reply.status} {reply.reason}.")
            yield reply
    except aiohttp.ClientConnectorCertificateError as error:
        reason = getattr(error.certificate_error, "verify_message", "")
        raise Failed(f"{who} has a certificate that is not trusted: {reason}.") from None
    except aiohttp.ClientHttpProxyError as error:
        kind = Failed if error.status < HTTPStatus.INTERNAL_SERVER_ERROR else Interrupted
        raise kind(f"The site's proxy answers {error.status} {error.message} for {who}.") from None
    except (aiohttp.TooManyRedirects, aiohttp.RedirectClientError, aiohttp.InvalidURL):
        raise Failed(f"{who} leads to an address that cannot be followed.") from None
    except aiohttp.ClientConnectorError as error:
        if isinstance(error.os_error, Failed):
            raise error.os_error from None
        raise Interrupted(f"{who} cannot be reached: {error.strerror}.") from None
    except (aiohttp.ClientError, TimeoutError):
        raise Interrupted(f"The connection to {who} was lost.") from None


class Body:
    """A request's body. aiohttp would report a source that fails as a target that does."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._error: Exception | None = None

    def __enter__(self) -> Chunks:
        return self._passed_on()

    def __exit__(self, *_: object) -> None:
        if self._error:
            raise self._error

    async def _passed_on(self) -> Chunks:
        try:
            async for chunk in self._chunks:
                yield chunk
        except Exception as error:
            self._error = error
            raise
