"""Whether the site's servers do for this machine what the file expects of them."""

from __future__ import annotations

import os
import smtplib
import socket
import ssl
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from .process import FAILURES, Refusal

_PATIENCE = 10  # seconds
_TLS_AT_ONCE = 465
_DNS_CODES = {1: "a format error", 2: "a server failure", 4: "not implemented", 5: "a refusal"}


def _proxy(tls: ssl.SSLContext, proxy: str) -> None:
    """Any answer will do, so long as it is HTTP."""
    with closing(HTTPConnection(urlsplit(proxy).netloc, timeout=_PATIENCE)) as connection:
        connection.request("GET", "/")
        connection.getresponse()


def _tunnel(tls: ssl.SSLContext, proxy: str, target: str) -> None:
    with closing(HTTPConnection(urlsplit(proxy).netloc, timeout=_PATIENCE)) as connection:
        connection.set_tunnel(target)
        connection.connect()


def _mirror(tls: ssl.SSLContext, url: str, proxy: str | None) -> None:
    address = urlsplit(url)
    first_hop, is_plain = urlsplit(proxy or url).netloc, address.scheme == "http"
    connection = (
        HTTPConnection(first_hop, timeout=_PATIENCE)
        if is_plain
        else HTTPSConnection(first_hop, timeout=_PATIENCE, context=tls)
    )
    with closing(connection):
        if proxy and not is_plain:
            connection.set_tunnel(address.netloc)
        connection.request("GET", url if proxy and is_plain else address.path)
        if (reply := connection.getresponse()).status >= HTTPStatus.BAD_REQUEST:
            raise Refusal(f"The answer is {reply.status} {reply.reason}.")


def _exchange(server: str, port: int, question: bytes) -> bytes:
    family, kind, _, _, address = socket.getaddrinfo(server, port, type=socket.SOCK_DGRAM)[0]
    with socket.socket(family, kind) as connection:
        connection.settimeout(_PATIENCE / 3)
        connection.connect(address)
        for _attempt in range(3):  # a datagram may be lost
            connection.send(question)
            try:
                return connection.recv(4096).ljust(4, b"\xff")
            except TimeoutError:
                continue
    raise Refusal("It does not answer.")


def _resolver(tls: ssl.SSLContext, address: str, name: str) -> None:
    """RFC 1035. That there is no such name is an answer too."""
    labels = b"".join(bytes([len(label)]) + label for label in name.encode().split(b"."))
    answer = _exchange(address, 53, os.urandom(2) + bytes.fromhex("0100 0001 0000 0000 0000") + labels + b"\0\0\1\0\1")
    if (code := answer[3] & 0xF) not in (0, 3):
        raise Refusal(f"Its answer about {name} is {_DNS_CODES.get(code, code)}.")


def _ntp(tls: ssl.SSLContext, server: str) -> None:
    """RFC 5905: version 4 as a client, and the answer's leap indicator and stratum."""
    answer = _exchange(server, 123, b"\x23".ljust(40, b"\0") + os.urandom(8))
    if answer[0] >> 6 == 3 or not 0 < answer[1] < 16:
        raise Refusal("It does not know the time itself.")


def _smtp(tls: ssl.SSLContext, server: str, port: int, sender: str, user: str | None, password: str | None) -> None:
    """It stops short of a message."""
    name, at_once = socket.gethostname(), port == _TLS_AT_ONCE
    connection = (
        smtplib.SMTP_SSL(server, port, name, timeout=_PATIENCE, context=tls)
        if at_once
        else smtplib.SMTP(server, port, name, _PATIENCE)
    )
    with connection:
        if not at_once:
            connection.starttls(context=tls)
        connection.ehlo()
        if user and not (password and f"{user}{password}".isascii()):  # smtplib can send no other
            return
        if user and password:
            connection.login(user, password)
        if (reply := connection.mail(sender))[0] != 250:
            raise Refusal(f"It refuses {sender}: {reply[1].decode(errors='replace')}")


_PROBES: dict[str, tuple[Callable[..., None], str]] = {
    "proxy": (_proxy, "{proxy}"),
    "tunnel": (_tunnel, "{target} through {proxy}"),
    "mirror": (_mirror, "{url}"),
    "resolver": (_resolver, "{address}"),
    "ntp": (_ntp, "{server}"),
    "smtp": (_smtp, "{server}:{port}"),
}


def problems(checks: list[dict[str, Any]], authorities: str, resolves: bool = True) -> list[str]:
    """Unless the machine `resolves` as it will after an apply, a name that it does not know proves nothing."""
    tls = ssl.create_default_context()
    if authorities:
        tls.load_verify_locations(cadata=authorities)

    def problem(check: dict[str, Any]) -> str | None:
        probe, subject = _PROBES[check["kind"]]
        try:
            probe(tls, **{key: value for key, value in check.items() if key not in ("kind", "setting")})
        except ssl.SSLCertVerificationError as error:
            cause = f"Its certificate is not trusted: {error.verify_message}. An authority goes in site.ca."
        except FAILURES as error:
            if isinstance(error, socket.gaierror) and not resolves:
                return None
            cause = getattr(error, "strerror", None) or str(error)
        else:
            return None
        return f"{check['setting']}: {subject.format(**check)}: {cause}"

    with ThreadPoolExecutor() as pool:
        return [found for found in pool.map(problem, checks) if found]
