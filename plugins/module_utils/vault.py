"""Vault's API, on loopback."""

from __future__ import annotations

import json
from typing import Any

from .connection import Connection
from .process import Refusal

URL = "http://127.0.0.1:820"


class Declined(Refusal):
    """Vault answered, and said no."""


class Vault:
    def __init__(self, token: str = "", url: str = URL) -> None:
        self._connection, self._headers = Connection(url), {"X-Vault-Token": token} if token else {}

    def __call__(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Any:
        """Return the answer, which is empty when there is nothing to read at that path."""
        content = None if body is None else json.dumps(body)
        reply, text = self._connection(method, f"/v1/{path}", content, {**self._headers, **(headers or {})})
        if reply.status == 404 and method == "GET":
            return {}
        if reply.status >= 300:
            raise Declined(f"Vault refused {method} {path}: {reply.status} {text[:300].strip()}")
        return json.loads(text) if text else {}
