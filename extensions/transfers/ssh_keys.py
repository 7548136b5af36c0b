"""A stored SSH login, checked before any server sees it."""

import time
from datetime import UTC, datetime
from functools import cache
from typing import Any

import asyncssh
from cryptography.hazmat.primitives.serialization import SSHCertificate, load_ssh_public_identity

from .errors import Failed, Paused

_FOR_EVER = 1 << 37  # certificates say so with a time that no calendar has


def check(login: dict[str, str]) -> None:
    if "key" in login:
        _key_pair.__wrapped__(login["key"], login.get("passphrase"), login.get("certificate"))  # so that none is kept
    elif "certificate" in login or "passphrase" in login:
        raise Failed("A certificate or a passphrase needs its key.")
    try:
        for line in login.get("host_key", "").splitlines():
            asyncssh.import_public_key(line)
    except ValueError:
        raise Failed("The host key is not a line like ssh-ed25519 AAAA...") from None


def expiry_of(login: dict[str, str]) -> int | None:
    if "certificate" not in login:
        return None
    certificate = load_ssh_public_identity(login["certificate"].strip().encode())
    assert isinstance(certificate, SSHCertificate)
    return certificate.valid_before if certificate.valid_before < _FOR_EVER else None


def options_for(login: dict[str, str], server: str) -> dict[str, Any]:
    if "user" not in login or not login.keys() & {"key", "password"}:
        raise Paused(f"You have stored no login for {server}.")
    if "key" not in login:
        return {"client_keys": None, "password": login["password"]}
    try:
        pair = _key_pair(login["key"], login.get("passphrase"), login.get("certificate"))
    except Failed as failure:  # it was put into Vault by another way
        raise Paused(f"Your login for {server} cannot be used. {failure}") from None
    if (expiry := expiry_of(login)) and expiry <= time.time():
        raise Paused(f"Your certificate for {server} expired at {datetime.fromtimestamp(expiry, UTC):%F %R} UTC.")
    return {"client_keys": [pair], "password": login.get("password")}


@cache  # a passphrase is slow to try, on purpose
def _key_pair(key: str, passphrase: str | None, certificate: str | None) -> asyncssh.SSHKeyPair:
    try:
        private = asyncssh.import_private_key(key, passphrase)
    except asyncssh.KeyEncryptionError:
        raise Failed("The passphrase does not open the key.") from None
    except ValueError as error:
        if "Passphrase must be specified" in str(error):
            raise Failed("The key needs its passphrase.") from None
        if passphrase and "passphrase" in str(error):
            raise Failed("The passphrase does not open the key.") from None
        raise Failed("The key is not a private key in OpenSSH's or PEM format. Give the file without .pub.") from None
    try:
        return asyncssh.load_keypairs([(private, certificate and asyncssh.import_certificate(certificate))])[0]
    except ValueError as error:
        raise Failed(f"The certificate is not one for this key: {error}.") from None
