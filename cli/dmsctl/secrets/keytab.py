"""Keytabs, computed from a seed instead of exported from the KDC.

An export draws a new key and so breaks every other copy. A computed keytab is an ordinary file:
the same on every run, and visible to `plan`.
"""

import hashlib
import hmac
import struct
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from dmsctl.secrets.service_keys import Generation, ServiceKeys

_PRINCIPAL_NAME = 1
_FOLDED_KERBEROS = bytes.fromhex("6b65726265726f737b9b5b2b93132b93")  # 128-fold("kerberos"), RFC 3961
_SHA384_NAME = "aes256-cts-hmac-sha384-192"


def service_password(seed: str, principal: str) -> str:
    return hmac.new(seed.encode(), principal.encode(), "sha256").hexdigest()


def string_to_key(password: str, salt: str, iterations: int = 4096) -> bytes:
    """Derive an AES-256 key as RFC 3962 section 4 does."""
    stretched = hashlib.pbkdf2_hmac("sha1", password.encode(), salt.encode(), iterations, 32)
    cipher = Cipher(algorithms.AES(stretched), modes.ECB()).encryptor()
    first = cipher.update(_FOLDED_KERBEROS)
    return first + cipher.update(first)


def string_to_sha384_key(password: str, salt: str) -> bytes:
    """Derive an AES-256 key as RFC 8009 section 4 does."""
    stretched = hashlib.pbkdf2_hmac("sha384", password.encode(), f"{_SHA384_NAME}\0{salt}".encode(), 32768, 32)
    return hmac.digest(stretched, struct.pack(">I9sI", 1, b"kerberos", 256), "sha384")[:32]


class KeyType(NamedTuple):
    name: str
    number: int
    derive: Callable[[str, str], bytes]


def key_type(version: int) -> KeyType:
    """Generations take turns, so that a keytab with the next key still logs in with the KDC's present one.

    A client tries only its newest key, but it does so among those of the type that the KDC names.
    """
    if version % 2:
        return KeyType("aes256-cts-hmac-sha1-96", 18, string_to_key)
    return KeyType(_SHA384_NAME, 20, string_to_sha384_key)


def keytab(keys: ServiceKeys, realm: str, principals: Iterable[str]) -> bytes:
    entries = (_entry(realm, principal, generation) for principal in principals for generation in keys.generations)
    return b"\x05\x02" + b"".join(struct.pack(">i", len(entry)) + entry for entry in entries)


def _entry(realm: str, principal: str, generation: Generation) -> bytes:
    components, version, kind = principal.split("/"), generation.version, key_type(generation.version)
    name = struct.pack(">H", len(components)) + b"".join(_counted(part.encode()) for part in (realm, *components))
    key = kind.derive(service_password(generation.seed, principal), realm + "".join(components))
    long_version = struct.pack(">I", version) if version > 0xFF else b""
    return name + struct.pack(">IIBH", _PRINCIPAL_NAME, 0, version & 0xFF, kind.number) + _counted(key) + long_version


def _counted(data: bytes) -> bytes:
    return struct.pack(">H", len(data)) + data
