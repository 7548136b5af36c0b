"""Asks an OpenID Connect provider about a person who is not there, with the token that their sign-in left."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

from ...plugins.module_utils.broker import discovery_url
from ...plugins.module_utils.process import Refusal
from .rules import Claims


class Withdrawn(Exception):
    """The provider answers, and no longer stands for the person."""


@dataclass
class Provider:
    issuer: str
    client_id: str
    client_secret: str

    @cached_property
    def _endpoints(self) -> dict[str, str]:
        return _answer(Request(discovery_url(self.issuer)))

    def refresh(self, token: str) -> dict[str, Any]:
        login = base64.b64encode(f"{quote_plus(self.client_id)}:{quote_plus(self.client_secret)}".encode()).decode()
        form = urlencode({"grant_type": "refresh_token", "refresh_token": token}).encode()
        return _answer(Request(self._endpoints["token_endpoint"], form), f"Basic {login}")

    def claims(self, tokens: dict[str, Any]) -> Claims:
        """An ID token that comes straight from the provider over TLS needs no check of its signature."""
        found = {}
        if url := self._endpoints.get("userinfo_endpoint"):
            found |= _answer(Request(url), f"Bearer {tokens['access_token']}")
        if len(parts := tokens.get("id_token", "").split(".")) == 3:
            found |= json.loads(base64.urlsafe_b64decode(f"{parts[1]}=="))
        if not found:
            raise Refusal("The provider sends neither an ID token nor user info.")
        return found


def lasting_token(tokens: dict[str, Any], asked_scope: str) -> str | None:
    """Any other ends with the person's login there, which would look like their having left."""
    return tokens.get("refresh_token") if "offline_access" in (tokens.get("scope") or asked_scope).split() else None


def _answer(request: Request, authorization: str | None = None) -> dict[str, Any]:
    if authorization:
        request.add_unredirected_header("Authorization", authorization)
    try:
        with urlopen(request, timeout=20) as reply:
            return dict(json.load(reply))
    except HTTPError as error:
        if b'"invalid_grant"' in (text := error.read(1000)):
            raise Withdrawn from None
        raise Refusal(f"{request.full_url} answers {error.code}: {text[:200].decode(errors='replace')}") from None
    except ValueError:
        raise Refusal(f"{request.full_url} does not answer with JSON.") from None
