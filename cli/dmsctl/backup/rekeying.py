"""Handing a repository over from one key of the environment to the next.

The folder in each backup stays encrypted with the key of its day. So the repository keeps every former key, encrypted
with the one that followed it, and the newest key alone opens them all.
"""

import json
import subprocess
from collections.abc import Iterator

from ansible_collections.dms.platform.plugins.module_utils.backup.restic import Repository, WrongPassword
from dmsctl.secrets.store import decrypted, derived, vault_of

_TAG = _FILE = "former-key"


def password_of(key: bytes) -> str:
    return derived(key, "backup")


def keys_back_from(key: bytes, repository: Repository) -> Iterator[bytes]:
    """Yield the key, and then those before it."""
    yield key
    snapshots = json.loads(repository("snapshots", "--json", "--no-lock", f"--tag={_TAG}"))
    links = {repository("dump", "--no-lock", snapshot["id"], f"/{_FILE}") for snapshot in snapshots}
    untried = [key]
    while untried:
        later = untried.pop()
        opened = {link: former for link in links if (former := decrypted(later, link))}
        links -= opened.keys()
        untried += opened.values()
        yield from opened.values()


def keep_former_key(repository: Repository, former: bytes, key: bytes) -> None:
    if former not in keys_back_from(key, repository):
        arguments = ("backup", "--quiet", f"--tag={_TAG}", "--stdin", f"--stdin-filename={_FILE}")
        _feed(repository, arguments, vault_of(key).encrypt(former))


def add_password(repository: Repository, password: str) -> None:
    if not key_id(repository, password):
        _feed(repository, ("key", "add"), f"{password}\n".encode())


def key_id(repository: Repository, password: str) -> str | None:
    """Return what restic calls a password, if it opens the repository."""
    try:
        listed = json.loads(repository_with(repository, password)("key", "list", "--json", "--no-lock"))
    except WrongPassword:
        return None
    return str(next(key["id"] for key in listed if key["current"]))


def repository_with(repository: Repository, password: str) -> Repository:
    return Repository(repository.name, repository.command, {**repository.variables, "RESTIC_PASSWORD": password})


def _feed(repository: Repository, arguments: tuple[str, ...], content: bytes) -> None:
    with repository.running(*arguments, "--retry-lock=10m", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as restic:
        assert restic.stdin
        restic.stdin.write(content)
        restic.stdin.close()
