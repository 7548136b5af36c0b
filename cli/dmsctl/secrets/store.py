"""The environment's secrets.vault: one JSON object, which `ansible-vault view` opens too."""

import fcntl
import hmac
import json
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ansible.parsing.vault import AnsibleVaultError, VaultLib, VaultSecret
from platformdirs import user_config_path

from dmsctl.atomic import write_atomically
from dmsctl.environment import Environment
from dmsctl.errors import BadInput

KEY_VARIABLE = "DMSCTL_VAULT_PASSWORD_FILE"
FORMAT = 1


class SecretStore:
    def __init__(self, environment: Environment, key_file: Path | None = None) -> None:
        self.environment, self._key_file = environment, key_file
        self.file = environment.folder / "secrets.vault"

    @property
    def key_file(self) -> Path:
        if named := self._key_file or os.environ.get(KEY_VARIABLE):
            return Path(named).expanduser()
        # One key for each environment, so that sharing a test platform does not open production.
        return user_config_path("dmsctl") / "keys" / f"{self.environment.id}.key"

    def read(self) -> dict[str, str]:
        if not self.file.exists():
            return {}
        try:
            content = json.loads(self.vault().decrypt(self.file.read_bytes()))
        except (AnsibleVaultError, ValueError):
            raise BadInput(
                f"{self.key_file} does not open {self.file}: the key is another one, or the file is damaged.\n"
                f"  Point {KEY_VARIABLE} at the right key, or take the file from version control."
            ) from None
        if content["format"] > FORMAT:
            raise BadInput(f"{self.file} was written by a newer dmsctl.\n  Upgrade dmsctl.")
        return dict(content["secrets"])

    @contextmanager
    def edit(self, tell: Callable[[str], None]) -> Iterator[dict[str, str]]:
        folder = os.open(self.environment.folder, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            before = self.read()
            yield (after := dict(before))
            if after != before:
                self.ensure_key(tell)
                content = json.dumps({"format": FORMAT, "secrets": after}, indent=2, sort_keys=True)
                write_atomically(self.file, self.vault().encrypt(content))
        finally:
            os.close(folder)

    def ensure_key(self, tell: Callable[[str], None]) -> None:
        self.environment.ensure_id()
        if not (os.environ.get(KEY_VARIABLE) or self.key_file.exists()):
            write_atomically(self.key_file, f"{secrets.token_urlsafe(32)}\n".encode(), 0o600)
            tell(f"Keep a copy of {self.key_file}: it is the only key to this environment's secrets.")

    def share_key_of(self, other: "SecretStore") -> None:
        """Unless there is one already."""
        self.environment.ensure_id()
        if not self.key_file.exists():
            write_atomically(self.key_file, other.key_file.read_bytes(), 0o600)

    def derive(self, purpose: str) -> str:
        """Return a secret that can be had again from the key alone, and that does not give the key away."""
        return hmac.new(self._key(), purpose.encode(), "sha256").hexdigest()

    def vault(self) -> VaultLib:
        return VaultLib([("default", VaultSecret(self._key()))])

    def _key(self) -> bytes:
        try:
            key = self.key_file.read_bytes().strip()
        except OSError as error:
            raise BadInput(
                f"The key to the secrets cannot be read from {self.key_file}: {error.strerror}.\n"
                f"  Point {KEY_VARIABLE} at the file that holds it."
            ) from None
        if not key:
            raise BadInput(f"{self.key_file} is empty.\n  It must hold the key to the secrets.")
        return key
