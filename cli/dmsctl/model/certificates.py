"""The operator's own certificate files."""

from collections.abc import Iterator
from pathlib import Path

lazy from cryptography import x509
lazy from cryptography.hazmat.primitives.serialization import Encoding

from dmsctl.model.document import read_bounded
from dmsctl.model.problems import Finding, KeyPath, Refused, dotted


def read_certificates(folder: Path, name: str, for_name: str | None = None) -> str:
    """Return a file's certificates as PEM, and nothing else that is in it, such as a key."""
    try:
        chain = x509.load_pem_x509_certificates(read_bounded(folder / name))
        names = chain[0].extensions.get_extension_for_class(x509.SubjectAlternativeName).value if for_name else None
    except (OSError, ValueError, x509.ExtensionNotFound) as error:
        advice = "Give a PEM file, as a path from the folder of platform.yml."
        raise Refused(
            f"names {name}, which cannot be used: {getattr(error, 'strerror', None) or 'no certificate'}", advice
        ) from None
    if for_name and names:
        covered = names.get_values_for_type(x509.DNSName)
        if not {for_name, f"*.{for_name.partition('.')[2]}"} & set(covered):
            advice = "Put the site's own certificate first in the file, or set its hostname."
            raise Refused(f"is for {', '.join(covered)}, not for {for_name}", advice)
    return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in chain)


def ca_findings(path: KeyPath, folder: Path, name: str | None) -> Iterator[Finding]:
    try:
        if name:
            read_certificates(folder, name)
    except Refused as refusal:
        yield path, f"{dotted(path)} {refusal.predicate}.", refusal.advice
