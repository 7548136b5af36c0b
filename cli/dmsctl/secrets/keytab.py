"""Keytabs, computed from a seed instead of exported from the KDC.

An export draws a new key and so breaks every other copy. A computed keytab is an ordinary file:
the same on every run, and visible to `plan`.
"""

import hashlib
import hmac
import struct
from collections.abc import Iterable

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

KEY_VERSION = 1
_AES256_CTS_HMAC_SHA1 = 18
_PRINCIPAL_NAME = 1
_FOLDED_KERBEROS = bytes.fromhex("6b65726265726f737b9b5b2b93132b93")  # 128-fold("kerberos"), RFC 3961


def service_password(seed: str, principal: str) -> str:
    return hmac.new(seed.encode(), principal.encode(), "sha256").hexdigest()


def string_to_key(password: str, salt: str, iterations: int = 4096) -> bytes:
    """Derive an AES-256 key as RFC 3962 section 4 does."""
    stretched = hashlib.pbkdf2_hmac("sha1", password.encode(), salt.encode(), iterations, 32)
    cipher = Cipher(algorithms.AES(stretched), modes.ECB()).encryptor()
    first = cipher.update(_FOLDED_KERBEROS)
    return first + cipher.update(first)


def keytab(seed: str, realm: str, principals: Iterable[str]) -> bytes:
    entries = (_entry(realm, principal, service_password(seed, principal)) for principal in principals)
    return b"\x05\x02" + b"".join(struct.pack(">i", len(entry)) + entry for entry in entries)


def _entry(realm: str, principal: str, password: str) -> bytes:
    components = principal.split("/")
    name = struct.pack(">H", len(components)) + b"".join(_counted(part.encode()) for part in (realm, *components))
    key = string_to_key(password, realm + "".join(components))
    return name + struct.pack(">IIBH", _PRINCIPAL_NAME, 0, KEY_VERSION, _AES256_CTS_HMAC_SHA1) + _counted(key)


def _counted(data: bytes) -> bytes:
    return struct.pack(">H", len(data)) + data
