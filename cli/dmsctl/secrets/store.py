"""The environment's secrets.vault: one JSON object, which `ansible-vault view` opens too."""

import fcntl
import hmac
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ansible.parsing.vault import AnsibleVaultError, VaultLib, VaultSecret
from platformdirs import user_config_path

from dmsctl.atomic import write_atomically
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.secrets.key_files import KeyFiles, random_key
from dmsctl.secrets.service_keys import SEED, has_generations

KEY_VARIABLE = "DMSCTL_VAULT_PASSWORD_FILE"
ROTATION_VARIABLE = "DMSCTL_ROTATION_VAULT"
"""Set for the playbooks of a rotation. It names the file to read, which for a plan is a throw-away one."""
FORMAT = 2


def vault_of(key: bytes) -> VaultLib:
    return VaultLib([("default", VaultSecret(key))])


def derived(key: bytes, purpose: str) -> str:
    """Return a secret that can be had again from the key alone, and that does not give the key away."""
    return hmac.new(key, purpose.encode(), "sha256").hexdigest()


def decrypted(key: bytes, sealed: bytes | str) -> bytes | None:
    with suppress(AnsibleVaultError, ValueError):
        return bytes(vault_of(key).decrypt(sealed))
    return None


def encrypted(key: bytes, values: Mapping[str, str]) -> bytes:
    # A dmsctl that knows only format 1 would take the generations for a new seed, and reset people's passwords.
    needed = FORMAT if has_generations(values.get(SEED, "")) else 1
    return bytes(vault_of(key).encrypt(json.dumps({"format": needed, "secrets": values}, indent=2, sort_keys=True)))


class SecretStore:
    def __init__(self, environment: Environment, key_file: Path | None = None) -> None:
        self.environment, self._key_file = environment, key_file
        self.file = environment.folder / "secrets.vault"
        self.source = Path(os.environ.get(ROTATION_VARIABLE) or self.file)

    @property
    def key_files(self) -> KeyFiles:
        # One key for each environment, so that sharing a test platform does not open production.
        usual = user_config_path("dmsctl") / "keys" / f"{self.environment.id}.key"
        return KeyFiles(Path(os.environ.get(KEY_VARIABLE) or usual).expanduser(), self.environment.id)

    @property
    def key_file(self) -> Path:
        """During and after a rotation there are several, and the secrets tell which is in use."""
        if self._key_file:
            return self._key_file
        files = self.key_files.candidates() or [self.key_files.named]
        if len(files) == 1 or not self.file.exists():
            return files[0]
        return next((file for file in files if decrypted(_key_in(file), self.file.read_bytes())), files[0])

    def read(self) -> dict[str, str]:
        if not self.file.exists():
            return {}
        try:
            content = json.loads(self.vault().decrypt(self.source.read_bytes()))
        except AnsibleVaultError, ValueError:
            raise BadInput(
                f"{self.key_file} does not open {self.file}: the key is another one, or the file is damaged.\n"
                f"  Point {KEY_VARIABLE} at the right key, or take the file from version control."
            ) from None
        if content["format"] > FORMAT:
            raise BadInput(f"{self.file} was written by a newer dmsctl.\n  Upgrade dmsctl.")
        return dict(content["secrets"])

    @contextmanager
    def edit(self, tell: Callable[[str], None], new_key: bytes | None = None) -> Iterator[dict[str, str]]:
        folder = os.open(self.environment.folder, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            before = self.read()
            yield (after := dict(before))
            if after != before or new_key:
                self.ensure_key(tell)
                write_atomically(self.file, encrypted(new_key or self.key(), after))
                os.fsync(folder)  # a host must never have a secret that a power cut could take from here
        finally:
            os.close(folder)

    def ensure_key(self, tell: Callable[[str], None]) -> None:
        self.environment.ensure_id()
        if not (os.environ.get(KEY_VARIABLE) or self.key_file.exists()):
            write_atomically(self.key_file, random_key(), 0o600)
            tell(f"Keep a copy of {self.key_file}: it is the only key to this environment's secrets.")

    def share_key_of(self, other: SecretStore) -> None:
        """Unless there is one already."""
        self.environment.ensure_id()
        if not self.key_file.exists():
            write_atomically(self.key_file, other.key_file.read_bytes(), 0o600)

    def derive(self, purpose: str) -> str:
        return derived(self.key(), purpose)

    def vault(self) -> VaultLib:
        return vault_of(self.key())

    def key(self) -> bytes:
        return _key_in(self.key_file)


def _key_in(file: Path) -> bytes:
    try:
        key = file.read_bytes().strip()
    except OSError as error:
        raise BadInput(
            f"The key to the secrets cannot be read from {file}: {error.strerror}.\n"
            f"  Point {KEY_VARIABLE} at the file that holds it."
        ) from None
    if not key:
        raise BadInput(f"{file} is empty.\n  It must hold the key to the secrets.")
    return key
