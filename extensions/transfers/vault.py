"""People's logins in Vault. They write with their own token; this service's can only read."""

import ssl
import time
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from yarl import URL

from .errors import Failed, Interrupted
from .places import http

_TOKEN_USE = 1800  # seconds, half of its life


class Vault:
    def __init__(self, url: str, password: str) -> None:
        self._url, self._password = url, password
        self._session = http.new_session(patience=30, ssl=ssl.create_default_context())
        self._token, self._signed_in = "", 0.0

    async def _ask(self, method: str, path: str, token: str = "", body: Any = None) -> Any:
        url, headers = URL(f"{self._url}/v1/{quote(path)}", encoded=True), {"X-Vault-Token": token}
        async with http.request(self._session, "Vault", method, url, headers=headers, json=body) as reply:
            if reply.status in (HTTPStatus.NO_CONTENT, HTTPStatus.NOT_FOUND):
                return None
            if not reply.ok:
                self._signed_in = 0
                raise Interrupted(f"Vault answers {reply.status} {reply.reason}.")
            return await reply.json()

    async def login_of(self, user: str, name: str) -> tuple[dict[str, str], str]:
        """Return what is stored, which may be nothing, and its version."""
        if time.time() - self._signed_in > _TOKEN_USE:
            answer = await self._ask("POST", "auth/userpass/login/transfers", body={"password": self._password})
            if not answer:
                raise Interrupted("Vault is not set up yet.")
            self._token, self._signed_in = answer["auth"]["client_token"], time.time()
        if not (found := await self._ask("GET", f"credentials/data/{user}/{name}", self._token)):
            return {}, "none"
        login = {key: str(value) for key, value in found["data"]["data"].items() if value}
        return login, found["data"]["metadata"]["created_time"]

    async def token_for(self, access_token: str) -> str:
        answer = await self._ask("POST", "auth/keycloak/login", body={"role": "person", "jwt": access_token})
        return str(answer["auth"]["client_token"])

    async def names(self, token: str, user: str) -> list[str]:
        found = await self._ask("LIST", f"credentials/metadata/{user}", token)
        return list(found["data"]["keys"]) if found else []

    async def keep(self, token: str, user: str, name: str, login: dict[str, str]) -> None:
        await self._ask("POST", f"credentials/data/{user}/{name}", token, {"data": login})

    async def remove(self, token: str, user: str, name: str) -> None:
        if name not in await self.names(token, user):
            raise Failed(f"You have stored no login for {name}.")
        await self._ask("DELETE", f"credentials/metadata/{user}/{name}", token)
