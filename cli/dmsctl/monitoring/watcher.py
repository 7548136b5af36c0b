"""The client certificate that opens the exporters, Prometheus and Alertmanager.

They trust this one certificate and not the platform's CA, or every service that has its host's key could read them.
It follows from a secret, and Ed25519 signs the same way each time, so there is nothing to store or to renew.
"""

import hashlib
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_NAME = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "dmsctl monitoring")])
_ALWAYS = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


def _key(seed: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(f"watcher:{seed}".encode()).digest())


def key(seed: str) -> str:
    return _key(seed).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def certificate(seed: str) -> str:
    signed = (
        x509.CertificateBuilder(_NAME, _NAME, _key(seed).public_key(), 1, *_ALWAYS)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH]), critical=False)
        .sign(_key(seed), None)
    )
    return signed.public_bytes(Encoding.PEM).decode()
