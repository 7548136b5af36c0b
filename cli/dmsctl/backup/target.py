"""An environment's repository, and restic on the controller."""

import os
import sys
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import FORMAT, Backup, backups_in
from ansible_collections.dms.platform.plugins.module_utils.backup.restic import (
    NoRepository,
    Repository,
    Target,
    WrongPassword,
    opened,
)
from ansible_collections.dms.platform.plugins.module_utils.process import Refusal
from dmsctl import site_network
from dmsctl.artifacts.cache import Release
from dmsctl.atomic import write_atomically
from dmsctl.backup.rekeying import password_of
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.lab.planning import host_keys_of
from dmsctl.model.certificates import read_certificates
from dmsctl.model.repository import LOGINS, kind_of, server_of
from dmsctl.model.sections.backup import Backup as BackupSection
from dmsctl.model.topology import Topology
from dmsctl.prepare import releases_of
from dmsctl.secrets.generate import BACKUP_PASSWORD
from dmsctl.secrets.store import KEY_VARIABLE, SecretStore

_OTHER_KEY = f"Point {KEY_VARIABLE} at the key of the environment that was backed up, or restore --from that one."


def section_of(environment: Environment) -> BackupSection:
    if not environment.platform.backup:
        raise BadInput(f"{environment.file} has no backup.repository.\n  docs/backup.md says what it can be.")
    return environment.platform.backup


def folder_of(environment: Environment) -> Path | None:
    repository = section_of(environment).repository
    return Path(repository).expanduser() if kind_of(repository) == "folder" else None


def is_own_host(environment: Environment) -> bool:
    """Say whether the repository is on one of the environment's hosts."""
    backup = section_of(environment)
    server = urlsplit(backup.auth_url).hostname if backup.auth_url else server_of(backup.repository)
    return any(server in (host.name, host.fqdn) for host in environment.topology.hosts.values())


def target_of(environment: Environment, values: Mapping[str, str]) -> Target:
    backup = section_of(environment)
    variables = {
        "RESTIC_REPOSITORY": str(folder_of(environment) or backup.repository),
        "RESTIC_PASSWORD": values.get(BACKUP_PASSWORD),
        **{variable: values.get(secret) for variable, secret in LOGINS[kind_of(backup.repository)].items()},
        **dict.fromkeys(("AWS_DEFAULT_REGION", "OS_REGION_NAME"), backup.region),
        "OS_AUTH_URL": backup.auth_url,
    }
    return Target(
        name=backup.repository,
        variables={name: value for name, value in variables.items() if value},
        ca=backup.ca and read_certificates(environment.folder, backup.ca),
        host_keys=backup.host_key or host_keys_of(environment, server_of(backup.repository) or ""),
    )


def from_a_host(target: Target, topology: Topology) -> Target:
    """The controller has the site's proxy in its own variables."""
    way_out = site_network.proxy_variables(topology, site_network.hosts_proxy(topology))
    return target if kind_of(target["name"]) == "folder" else {**target, "variables": target["variables"] | way_out}


def controllers_target(environment: Environment, own_login: bool = False) -> Target:
    """The shell's login serves where the secrets are lost or, with `own_login`, where theirs may not delete."""
    store, logins = SecretStore(environment), LOGINS[kind_of(section_of(environment).repository)]
    values, in_shell = store.read(), {secret: os.environ.get(variable, "") for variable, secret in logins.items()}
    if not (environment.id or os.environ.get(KEY_VARIABLE)):
        raise BadInput(f"{environment.name} is new, and has no key that opens a backup.\n  {_OTHER_KEY}")
    if all(in_shell.values()):
        values = values | in_shell if own_login else in_shell | values
    for secret in (secret for secret in logins.values() if secret not in values):
        raise BadInput(
            f"backup needs the secret {secret}, which is not set.\n"
            f"  Set it with dmsctl secret set, or put {' and '.join(logins)} in the shell's environment."
        )
    return target_of(environment, {BACKUP_PASSWORD: values.get(BACKUP_PASSWORD) or password_of(store.key()), **values})


def restic_of(release: Release) -> Path:
    archive = release.packed()[0]
    if not (program := archive.with_name(Path(release.path).name) / "restic").exists():
        with tarfile.open(archive, "r|zst") as tar:
            member = next(member for member in tar if member.name == "./restic")
            write_atomically(program, tar.extractfile(member).read(), 0o755)  # type: ignore[union-attr]
    return program


@contextmanager
def on_the_controller(environment: Environment, target: Target, *options: str) -> Iterator[Repository]:
    site_network.adopt(environment)
    (release := releases_of(environment)["restic"]).pin()
    program = [str(restic_of(release))]
    if is_own_host(environment):
        program = [sys.executable, "-Pm", "dmsctl", "exec", f"--env={environment.folder.resolve()}", "--", *program]
    try:
        with opened(program, target, *options) as repository:
            yield repository
    except WrongPassword as refusal:
        raise BadInput(f"{refusal}\n  {_OTHER_KEY}") from None
    except Refusal as refusal:
        raise Failure(str(refusal)) from None


def backups_if_any(repository: Repository) -> list[Backup]:
    try:
        repository.reach("cat", "config")
    except NoRepository:
        return []
    # An expired backup has no records, but may hold files of later ones.
    return [backup for backup in backups_in(repository) if backup.records or backup.format > FORMAT]
