"""Vault's unseal key and root token: on the volume, encrypted with a secret that is not."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NamedTuple

from .process import Refusal, run

FOLDER = Path("/srv/dms/vault")
KEYS = FOLDER / "keys"
DRAFT = FOLDER / "keys.draft"
"""There from just before Vault is initialised until its keys are safe. One rename ends that time."""

_SECRET = "/etc/vault/seal-secret"
_CIPHER = ("openssl", "enc", "-aes-256-cbc", "-pbkdf2", "-md", "sha256", "-iter", "10000", "-base64")


class Keys(NamedTuple):
    unseal_key: str
    root_token: str


def read() -> Keys:
    opened = run(*_CIPHER, "-d", "-pass", f"file:{_SECRET}", stdin=KEYS.read_text(), check=False)
    try:
        return Keys(**json.loads(opened.stdout))
    except (ValueError, TypeError):
        advice = "Use the secrets.vault that this volume was made with, or restore the file from a backup."
        raise Refusal(f"The secret vault/seal-secret does not open {KEYS}.\n  {advice}") from None


def begin() -> None:
    DRAFT.touch(0o600)
    _flush(FOLDER)


def keep(keys: Keys) -> None:
    DRAFT.write_text(run(*_CIPHER, "-pass", f"file:{_SECRET}", stdin=json.dumps(keys._asdict())).stdout)
    _flush(DRAFT)
    DRAFT.rename(KEYS)
    _flush(FOLDER)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)
