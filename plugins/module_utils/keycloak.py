"""Keycloak's admin API, on loopback."""

from __future__ import annotations

import json
import time
from typing import Any
from urllib.parse import urlencode

from .connection import Connection
from .process import Refusal

_TOKEN = "/realms/master/protocol/openid-connect/token"
_TOKEN_USE = 30  # seconds; it lasts 60


class Admin:
    def __init__(self, url: str, secret: str, patience: int = 0) -> None:
        self._connection, self._patience = Connection(url), patience
        self._secret, self._token, self._token_time = secret, "", 0.0

    def __call__(self, method: str, path: str, body: Any = None) -> Any:
        if time.time() - self._token_time > _TOKEN_USE:
            self.sign_in()
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        return self._send(method, f"/admin/realms{path}", None if body is None else json.dumps(body), headers)

    def sign_in(self) -> None:
        form = urlencode({"grant_type": "client_credentials", "client_id": "dmsctl", "client_secret": self._secret})
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        reply = self._send("POST", _TOKEN, form, headers)
        self._token, self._token_time = reply["access_token"], time.time()

    def _send(self, method: str, path: str, body: str | None, headers: dict[str, str]) -> Any:
        deadline, is_harmless = time.monotonic() + self._patience, method == "GET" or path == _TOKEN
        reply, text = self._connection(method, path, body, headers)
        # After PostgreSQL has restarted, each connection in Keycloak's pool fails one request.
        while reply.status == 500 and is_harmless and time.monotonic() < deadline:
            time.sleep(0.2)
            reply, text = self._connection(method, path, body, headers)
        if reply.status >= 300:
            raise Refusal(f"Keycloak refused {method} {path}: {reply.status} {text[:300]}")
        return json.loads(text) if text else None
