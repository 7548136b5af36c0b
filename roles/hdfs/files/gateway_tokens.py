#!/usr/bin/python3
"""Turns a Keycloak token into HttpFS's own sign-in cookie. nginx asks, and then sends the data itself."""

import base64
import hmac
import json
import re
import socketserver
import ssl
import sys
import time
from functools import lru_cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import unquote, urlencode
from urllib.request import urlopen

TRUSTED_SECONDS = 5
TLS = ssl.create_default_context()


@lru_cache(maxsize=1024)
def owner_of(token: str, period: int) -> str | None:
    """Keycloak is asked, since a signature would not show that the login has ended."""
    form = {"token": token, "client_id": settings["client_id"], "client_secret": settings["client_secret"]}
    with urlopen(settings["introspection_url"], urlencode(form).encode(), timeout=20, context=TLS) as reply:
        claims = json.load(reply)
    audience, subject = claims.get("aud", []), str(claims.get("sub"))
    is_for_us = settings["client_id"] in ([audience] if isinstance(audience, str) else audience)
    # An account that was made in Keycloak itself could have any name, such as hdfs.
    is_a_person = subject.startswith(settings["subject_prefix"])
    valid = claims["active"] and claims.get("typ") == "Bearer" and is_for_us and is_a_person
    return subject.removeprefix(settings["subject_prefix"]) if valid else None


def cookie_for(user: str) -> str:
    """As Hadoop's AuthenticationToken and Signer write it."""
    text = f"u={user}&p={user}&t=kerberos-dt&e={int(time.time() + 60) * 1000}"
    signature = base64.b64encode(hmac.digest(settings["cookie_secret"].encode(), text.encode(), "sha256")).decode()
    return f'hadoop.auth="{text}&s={signature}"'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        user = owner_of(self.headers["X-Token"], int(time.time() // TRUSTED_SECONDS))
        # A token of Hadoop's own would outlast the login by days.
        wants_token = re.search(r"(^|&)OP=\w*DELEGATIONTOKEN", unquote(self.headers.get("X-Query", "")).upper())
        verdict = HTTPStatus.FORBIDDEN if wants_token else HTTPStatus.NO_CONTENT
        self.send_response_only(verdict if user else HTTPStatus.UNAUTHORIZED)
        if user:
            self.send_header("X-Cookie", cookie_for(user))
        self.end_headers()


class Server(socketserver.ThreadingUnixStreamServer):
    request_queue_size = 1024


if __name__ == "__main__":
    settings: dict[str, str] = json.loads(Path(sys.argv[1]).read_bytes())
    Server(sys.argv[2], Handler).serve_forever()
