"""The SSH keys of servers that we make: each host's own, and those that may log in."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from dmsctl.atomic import write_atomically
from dmsctl.environment import Environment
from dmsctl.errors import BadInput

KEY_VARIABLE = "DMSCTL_SSH_KEY"
SHARED_KEY = "ssh/key"
"""Lets in whoever can open the secrets, but only while the file lists no operators."""


def host_key_name(host: str) -> str:
    return f"hosts/{host}/ssh-key"


def fill(values: dict[str, str], hosts: Iterable[str]) -> None:
    for name in (SHARED_KEY, *map(host_key_name, hosts)):
        if name not in values:
            key = Ed25519PrivateKey.generate()
            values[name] = key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, serialization.NoEncryption()).decode()


def public_key(private: str) -> str:
    key = serialization.load_ssh_private_key(private.encode(), None).public_key()
    return key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def authorized_keys(environment: Environment, values: Mapping[str, str]) -> list[str]:
    return environment.platform.operators or ([public_key(values[SHARED_KEY])] if SHARED_KEY in values else [])


def lay_out(environment: Environment, values: Mapping[str, str], pin: bool) -> None:
    """Put the keys where ssh reads them. `pin` also brings the folder's known_hosts up to date."""
    files = {}
    if SHARED_KEY in values:
        files[shared_key_file(environment)] = (values[SHARED_KEY], 0o600)
    if pin and (hosts := sorted(name.split("/")[1] for name in values if name.endswith("/ssh-key"))):
        lines = (f"{host} {public_key(values[host_key_name(host)])}\n" for host in hosts)
        files[environment.folder / "known_hosts"] = ("".join(lines), 0o644)
    for file, (content, mode) in files.items():
        if not (file.exists() and file.read_text() == content):
            write_atomically(file, content.encode(), mode)


def shared_key_file(environment: Environment) -> Path:
    return environment.scratch / "ssh-key"


def own_key_files(environment: Environment) -> list[Path]:
    """Return the caller's private keys that are among the operators'."""
    named = [Path(f"{path}.pub").expanduser().absolute()] if (path := os.environ.get(KEY_VARIABLE)) else []
    public = (file for file in (*named, *sorted(Path("~/.ssh").expanduser().glob("*.pub"))) if file.is_file())
    return [file.with_suffix("") for file in public if _lists(environment, file.read_text())]


def refuse_lockout(environment: Environment) -> None:
    if environment.platform.operators and not own_key_files(environment):
        agent = subprocess.run(["ssh-add", "-L"], capture_output=True, text=True).stdout
        if not _lists(environment, agent):
            raise BadInput(
                "None of your SSH keys is among the operators, so you could not reach the hosts.\n"
                f"  Add yours to the file, load a listed one into ssh-agent, or name it in {KEY_VARIABLE}."
            )


def _lists(environment: Environment, public_keys: str) -> bool:
    return any(key.split()[1] in public_keys.split() for key in environment.platform.operators)
