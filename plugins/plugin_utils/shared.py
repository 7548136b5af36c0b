"""What the main process loads for all tasks. Each has a process of its own, which would otherwise do so again."""

import gc
from contextlib import suppress
from functools import cache
from pathlib import Path

from ansible.plugins.loader import action_loader, connection_loader, filter_loader, lookup_loader, test_loader

from dmsctl.environment import Environment
from dmsctl.errors import Failure
from dmsctl.secrets.store import SecretStore


@cache
def environment_in(folder: str) -> Environment:
    return Environment(Path(folder))


def secrets_in(folder: str) -> dict[str, str]:
    store = SecretStore(environment_in(folder))
    return _opened(folder, store.source.read_bytes()) if store.file.exists() else {}


@cache  # by the file's content, since a run adds secrets
def _opened(folder: str, sealed: bytes) -> dict[str, str]:
    return SecretStore(environment_in(folder)).read()


def preload(folder: str) -> None:
    with suppress(Failure, OSError):  # a task that needs them says so
        secrets_in(folder)
    for name in ("combine", "intersect", "dms.platform.key_values"):
        filter_loader.get(name)
    test_loader.get("match")
    for name in ("file", "dms.platform.secret", "dms.platform.view"):
        lookup_loader.get(name)
    action_loader.get("dms.platform.in_session", class_only=True)
    connection_loader.get("ssh", class_only=True)
    gc.freeze()  # a collection would go through, and so copy, all of this
    gc.enable()
