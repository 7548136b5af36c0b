"""The environment's folder in a backup: a tar file in Ansible Vault, so that the hosts which send it cannot read it."""

import gzip
import hashlib
import io
import json
import os
import tarfile
from pathlib import Path

from ansible_collections.dms.platform.plugins.module_utils.backup import state
from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import Record
from ansible_collections.dms.platform.plugins.module_utils.backup.restic import Repository
from dmsctl import editor_schema
from dmsctl.atomic import write_atomically
from dmsctl.backup.rekeying import keys_back_from, password_of
from dmsctl.backup.target import folder_of
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.secrets.generate import BACKUP_PASSWORD
from dmsctl.secrets.store import KEY_VARIABLE, SecretStore, decrypted, encrypted, vault_of

_ROOM = 8 << 20  # each apply that changes the folder sends all of it to a host


def contents(environment: Environment) -> tuple[list[Path], dict[str, int]]:
    """Return the files that go in, and the size of those that do not. Our own come first, then the smallest."""
    top, store = environment.folder.resolve(), SecretStore(environment)
    keys = (*store.key_files.candidates(), *store.key_files.retired())
    repository = folder_of(environment) if environment.platform.backup else None
    schema = top / editor_schema.SHIPPED.name  # apply makes it, so plan could not tell what a backup would hold
    unwanted = {path.resolve() for path in (top / ".git", schema, *keys, repository) if path}
    sizes: dict[Path, int] = {}
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if Path(folder, name) not in unwanted]
        files = (Path(folder, name) for name in names)
        sizes |= {file: file.stat().st_size for file in files if file.is_file() and file.resolve() not in unwanted}
    ours, room = {top / file.name for file in (environment.file, environment.id_file, store.file)}, _ROOM
    taken = [
        file
        for file in sorted(sizes, key=lambda file: (sizes[file], file))
        if file in ours or (os.access(file, os.R_OK) and (room := room - sizes[file]) >= 0)
    ]
    left_out = sum(sizes.values()) - sum(map(sizes.__getitem__, taken))
    return sorted(taken), {"large files in the environment's folder": left_out} if left_out else {}


def packed(environment: Environment) -> str:
    """The same folder gives the same text."""
    if not (store := SecretStore(environment)).file.exists():  # a first check run
        return ""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for file in contents(environment)[0]:
            member = tarfile.TarInfo(str(file.relative_to(environment.folder.resolve())))
            member.size = len(content := (store.source if member.name == store.file.name else file).read_bytes())
            archive.addfile(member, io.BytesIO(content))
    compressed = gzip.compress(buffer.getvalue(), mtime=0)
    return str(store.vault().encrypt(compressed, salt=store.derive(hashlib.sha256(compressed).hexdigest())).decode())


def unpack(repository: Repository, manifest: Record, store: SecretStore, into: Path) -> None:
    sealed = repository("dump", manifest["pieces"]["folder"]["id"], f"/{state.FOLDER.name}")
    for key in keys_back_from(store.key(), repository):
        if content := decrypted(key, sealed):
            break
    else:
        advice = f"Point {KEY_VARIABLE} at the key of {manifest['name']}."
        raise BadInput(f"{store.key_file} does not open the folder in this backup.\n  {advice}")
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                write_atomically(into / member.name, file.read(), 0o600)  # it may be a private key
    if key != store.key():
        _bring_under(store.key(), key, into / store.file.name)


def _bring_under(key: bytes, former_key: bytes, file: Path) -> None:
    values = json.loads(vault_of(former_key).decrypt(file.read_bytes()))["secrets"]
    if values.get(BACKUP_PASSWORD) == password_of(former_key):
        values[BACKUP_PASSWORD] = password_of(key)
    write_atomically(file, encrypted(key, values), 0o600)
