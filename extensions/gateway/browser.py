"""Signs a browser in through Keycloak, for just long enough to start a download."""

from __future__ import annotations

import base64
import hashlib
import json
import re
import secrets
from dataclasses import dataclass
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlencode
from urllib.request import urlopen

from ...plugins.module_utils.tokens import Introspection

Headers = list[tuple[str, str]]

_PURPOSE, _TOKEN = "dms_purpose", "dms_token"  # nginx reads the second
_FILE = re.compile(r"/files/[!-~]{1,2500}")


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _cookie(name: str, value: str, path: str, seconds: int) -> tuple[str, str]:
    return "Set-Cookie", f"{name}={value}; Path={path}; Max-Age={seconds}; Secure; HttpOnly; SameSite=Lax"


@dataclass(frozen=True)
class BrowserSignIn:
    introspection: Introspection
    authorization_url: str
    token_url: str
    callback: str

    def begin(self, target: str) -> Headers:
        """Each sign-in has a cookie of its own, since people open several links at once."""
        state, verifier = secrets.token_hex(8), secrets.token_hex(32)
        query = {
            "client_id": self.introspection.client_id,
            "response_type": "code",
            "scope": "openid",
            "state": state,
            "code_challenge": _encoded(hashlib.sha256(verifier.encode()).digest()),
            "code_challenge_method": "S256",
            "redirect_uri": self.callback,
        }
        purpose = _cookie(f"{_PURPOSE}_{state}", f"{verifier}.{_encoded(target.encode())}", "/_dms/signed-in", 900)
        return [("Location", f"{self.authorization_url}?{urlencode(query)}"), purpose]

    def finish(self, query: str, cookies: str) -> Headers | None:
        answer = dict(parse_qsl(query))
        name = f"{_PURPOSE}_{answer.get('state')}"
        if not (purpose := re.search(rf"(?:^|; ){re.escape(name)}=(\w+)\.([\w-]+)", cookies, re.ASCII)):
            return None
        form = {
            "grant_type": "authorization_code",
            "code": answer.get("code", ""),
            "code_verifier": purpose[1],
            "client_id": self.introspection.client_id,
            "client_secret": self.introspection.client_secret,
            "redirect_uri": self.callback,
        }
        try:
            target = base64.urlsafe_b64decode(f"{purpose[2]}==").decode()
            with urlopen(self.token_url, urlencode(form).encode(), timeout=20) as reply:
                token = json.load(reply)["access_token"]
        except (HTTPError, ValueError):
            return None
        if not (_FILE.fullmatch(target) and self.introspection.owner_of(token)):
            return None
        return [("Location", target), _cookie(_TOKEN, token, "/files/", 60), _cookie(name, "", "/_dms/signed-in", 0)]
