"""From a token of Keycloak's to a person, and from a person to HttpFS's own sign-in."""

from __future__ import annotations

import base64
import hmac
import json
import ssl
import time
from dataclasses import dataclass
from functools import cache, lru_cache
from urllib.parse import urlencode
from urllib.request import urlopen

_TRUSTED_SECONDS = 5
_tls = cache(ssl.create_default_context)


@dataclass(frozen=True)
class Introspection:
    url: str
    client_id: str
    client_secret: str
    subject_prefix: str

    def owner_of(self, token: str) -> str | None:
        return _owner_of(self, token, int(time.time() // _TRUSTED_SECONDS))


@lru_cache(maxsize=1024)
def _owner_of(asker: Introspection, token: str, period: int) -> str | None:
    """Keycloak is asked, since a signature would not show that the login has ended."""
    form = {"token": token, "client_id": asker.client_id, "client_secret": asker.client_secret}
    with urlopen(asker.url, urlencode(form).encode(), timeout=20, context=_tls()) as reply:
        claims = json.load(reply)
    audience, subject = claims.get("aud", []), str(claims.get("sub"))
    is_for_us = asker.client_id in ([audience] if isinstance(audience, str) else audience)
    # An account that was made in Keycloak itself could have any name, such as hdfs.
    is_a_person = subject.startswith(asker.subject_prefix)
    valid = claims["active"] and claims.get("typ") == "Bearer" and is_for_us and is_a_person
    return subject.removeprefix(asker.subject_prefix) if valid else None


def hadoop_cookie(user: str, secret: str) -> str:
    """As Hadoop's AuthenticationToken and Signer write it."""
    text = f"u={user}&p={user}&t=kerberos-dt&e={int(time.time() + 60) * 1000}"
    signature = base64.b64encode(hmac.digest(secret.encode(), text.encode(), "sha256")).decode()
    return f'hadoop.auth="{text}&s={signature}"'
