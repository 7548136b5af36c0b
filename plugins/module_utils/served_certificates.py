"""The certificates that a host's services present. Files do not tell: a service may still have the old one."""

from __future__ import annotations

import socket
import ssl
from functools import lru_cache
from typing import Any, NamedTuple

from .process import run

_WARNING = 30 * 86400


class Validity(NamedTuple):
    start: int
    end: int


def served(host: str, port: int, name: str) -> Validity | None:
    """Return nothing if the service does not answer, which its own probe reports."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE  # one that has ended must be read too; nothing is sent
    try:
        with socket.create_connection((host, port), 5) as plain, tls.wrap_socket(plain, server_hostname=name) as line:
            certificate = line.getpeercert(binary_form=True)
    except OSError:
        return None
    return _validity(certificate) if certificate else None


@lru_cache(maxsize=64)
def _validity(certificate: bytes) -> Validity:
    dates = run("openssl", "x509", "-noout", "-dates", stdin=ssl.DER_cert_to_PEM_cert(certificate)).stdout
    return Validity(*(ssl.cert_time_to_seconds(line.partition("=")[2]) for line in dates.splitlines()))


def is_due(validity: Validity, endpoint: dict[str, Any], now: float) -> bool:
    # certbot renews when a third of the life is left, and that is no news.
    ahead = min(_WARNING, (validity.end - validity.start) / 4) if endpoint["acme"] else _WARNING
    return validity.end - now < ahead
