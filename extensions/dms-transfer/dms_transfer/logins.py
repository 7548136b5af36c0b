"""A user's logins for clusters and servers, from their files into Vault."""

import getpass
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from dms_transfer.errors import BadInput
from dms_transfer.service import Service


def text_of(file: Path) -> str:
    try:
        return file.expanduser().read_text(encoding="utf-8-sig").strip() + "\n"
    except (OSError, UnicodeError) as error:
        raise BadInput(f"{file} cannot be read: {getattr(error, 'strerror', 'it is not UTF-8 text')}.") from None


def secret(name: str, from_input: bool) -> str:
    """Never from the command line, which everybody on a machine can read."""
    if not from_input and not sys.stdin.isatty():
        raise BadInput(f"There is no terminal to ask for the {name}. Send it to --{name}-stdin.")
    return sys.stdin.readline().rstrip("\r\n") if from_input else getpass.getpass(f"{name.capitalize()}: ")


def key_files(key: Path | None, certificate: Path | None) -> dict[str, str]:
    """As ssh does, take the certificate that lies beside the key."""
    if key and not certificate and (beside := Path(f"{key.expanduser()}-cert.pub")).exists():
        certificate = beside
    return {name: text_of(file) for name, file in (("key", key), ("certificate", certificate)) if file}


def keep(service: Service, place: str, login: dict[str, str]) -> Any:
    try:
        return service.ask("PATCH", path_of(place), login)
    except BadInput as refusal:
        if "needs its passphrase" not in str(refusal) or "key" not in login:
            raise
    return service.ask("PATCH", path_of(place), {**login, "passphrase": secret("passphrase", from_input=False)})


def path_of(place: str) -> str:
    return f"credentials?{urlencode({'for': place})}"
