"""The environment's certificate authority. Everything goes in and out as PEM or base64 text."""

import base64
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, pkcs12
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

AUTHORITY_LIFE = timedelta(days=20 * 365)
HOST_LIFE = timedelta(days=825)  # the longest that Apple's clients accept
RENEW_BEFORE = timedelta(days=60)


@dataclass(frozen=True)
class Identity:
    key: str
    certificate: str


def new_authority(environment_id: str) -> Identity:
    key = ec.generate_private_key(ec.SECP256R1())
    name = _name(f"dmsctl CA {environment_id[:12]}")
    certificate = (
        _builder(name, name, key, AUTHORITY_LIFE)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_usage(authority=True), critical=True)
        .sign(key, hashes.SHA256())
    )
    return _as_text(key, certificate)


def issue(authority: Identity, host: str, names: list[str]) -> Identity:
    key, signer = ec.generate_private_key(ec.SECP256R1()), _key(authority)
    purposes = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    certificate = (
        _builder(_name(host), _certificate(authority).subject, key, HOST_LIFE)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(_usage(authority=False), critical=True)
        .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
        .sign(signer, hashes.SHA256())
    )
    return _as_text(key, certificate)


def still_serves(certificate: str, names: list[str], now: datetime) -> bool:
    parsed = x509.load_pem_x509_certificate(certificate.encode())
    covered = parsed.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return set(covered.get_values_for_type(x509.DNSName)) == set(names) and (
        parsed.not_valid_after_utc - now > RENEW_BEFORE
    )


def belong_together(key: str, certificate: str) -> bool:
    try:
        public = serialization.load_pem_private_key(key.encode(), None).public_key()
    except TypeError, ValueError:
        return False
    return public == x509.load_pem_x509_certificate(certificate.encode()).public_key()


def java_keystore(identity: Identity, authority: Identity, password: str) -> str:
    encryption = serialization.BestAvailableEncryption(password.encode())
    chain = [_certificate(authority)]
    store = pkcs12.serialize_key_and_certificates(b"host", _key(identity), _certificate(identity), chain, encryption)
    return base64.b64encode(store).decode()


def java_truststore(authority: Identity, password: str) -> str:
    trusted = [pkcs12.PKCS12Certificate(_certificate(authority), b"platform")]
    store = pkcs12.serialize_java_truststore(trusted, serialization.BestAvailableEncryption(password.encode()))
    return base64.b64encode(store).decode()


def _builder(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, life: timedelta
) -> x509.CertificateBuilder:
    start = datetime.now(UTC) - timedelta(days=1)  # a client's clock may be behind
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), start, start + life
    )
    return builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def _usage(*, authority: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=authority,
        crl_sign=authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _key(identity: Identity) -> ec.EllipticCurvePrivateKey:
    key = serialization.load_pem_private_key(identity.key.encode(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return key


def _certificate(identity: Identity) -> x509.Certificate:
    return x509.load_pem_x509_certificate(identity.certificate.encode())


def _as_text(key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate) -> Identity:
    pem = key.private_bytes(Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return Identity(pem.decode(), certificate.public_bytes(Encoding.PEM).decode())
