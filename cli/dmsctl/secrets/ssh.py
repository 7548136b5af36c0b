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
from dmsctl.process import run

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


def keys_to_offer(environment: Environment) -> list[Path]:
    """The likeliest come first. The others let the caller in while the hosts still have an earlier list."""
    others = [key for key in _own_keys() if key == _named_key() or key.name.startswith("id_")]
    return list(dict.fromkeys([*_listed_keys(environment), shared_key_file(environment), *others]))


def _named_key() -> Path | None:
    return Path(path).expanduser().absolute() if (path := os.environ.get(KEY_VARIABLE)) else None


def _own_keys() -> dict[Path, str]:
    """Return the caller's private key files, with their public halves."""
    keys = {file.with_suffix(""): file.read_text() for file in sorted(Path("~/.ssh").expanduser().glob("*.pub"))}
    if named := _named_key():
        public = Path(f"{named}.pub")
        keys[named] = public.read_text() if public.exists() else run("ssh-keygen", "-y", "-P", "", "-f", named)
    return keys


def _listed_keys(environment: Environment) -> list[Path]:
    return [file for file, public in _own_keys().items() if _lists(environment, public)]


def refuse_lockout(environment: Environment) -> None:
    if environment.platform.operators and not _listed_keys(environment):
        agent = subprocess.run(["ssh-add", "-L"], capture_output=True, text=True).stdout
        if not _lists(environment, agent):
            raise BadInput(
                "None of your SSH keys is among the operators, so you could not reach the hosts.\n"
                f"  Add yours to the file, load a listed one into ssh-agent, or name it in {KEY_VARIABLE}."
            )


def _lists(environment: Environment, public_keys: str) -> bool:
    return any(key.split()[1] in public_keys.split() for key in environment.platform.operators)
