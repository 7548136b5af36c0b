"""One HTTP connection, kept open between requests."""

from __future__ import annotations

import ssl
import time
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit

from .clients import AUTHORITY

_IDLE_USE = 20  # seconds, well within what nginx, Jetty and Tomcat allow


class Connection:
    def __init__(self, url: str, timeout: int = 120, tls: ssl.SSLContext | None = None) -> None:
        address, self._answered = urlsplit(url).netloc, 0.0
        self._connection = (
            HTTPSConnection(address, timeout=timeout, context=tls or ssl.create_default_context(cafile=AUTHORITY))
            if url.startswith("https:")
            else HTTPConnection(address, timeout=timeout)
        )

    def __call__(self, method: str, target: str, body: str | None, headers: dict[str, str]) -> tuple[HTTPResponse, str]:
        if time.time() - self._answered > _IDLE_USE:
            self._connection.close()
        self._answered = 0.0  # so that a request which fails is also its last
        self._connection.request(method, target, body, headers)
        reply = self._connection.getresponse()
        text, self._answered = reply.read().decode(), time.time()
        return reply, text
