"""A throw-away environment like another one, that has no way of acting on anything outside itself."""

import os
from pathlib import Path
from typing import Any

import yaml
from platformdirs import user_state_path

from dmsctl.environment import FILE_NAME, Environment
from dmsctl.model.load import OVERRIDES, as_typed
from dmsctl.services import SITES

_NOT_SHARED = (FILE_NAME, "environment.id", "secrets.vault", "known_hosts", "locks")
_NOT_IN_A_DRILL = ("backup", "transfers", "webhooks", "protected")


def drill_of(environment: Environment) -> Environment:
    """Its place is fixed, so that the next drill finds what a killed one left."""
    return Environment(user_state_path("dmsctl") / "drills" / environment.place / f"{environment.name}-drill")


def document_for(environment: Environment) -> dict[str, Any]:
    data = _anchored(as_typed(environment.file, os.environ.get(OVERRIDES)).data, environment.folder.resolve())
    _drop(data, *_NOT_IN_A_DRILL)
    _drop(data.get("monitoring"), "mail", "webhooks", "heartbeat")
    _drop(data.get("site"), "smtp")
    for section in SITES.values():
        _drop(data.get(section), "acme", "certificate")
    for entry in data["hosts"].values():
        _drop(entry, "floating_ip")
    if environment.platform.provider == "static":  # there are no spare machines to be had
        _drop(data, "provider", "static", "operators")
        _drop(data.get("site"), "jump_host", "resolvers", "ntp")
        for entry in data["hosts"].values():
            _drop(entry, "address", "ssh_address", "device")
    return dict(data)


def _drop(section: dict[str, Any] | None, *keys: str) -> None:
    for key in keys:
        (section or {}).pop(key, None)


def _anchored(value: Any, folder: Path) -> Any:
    """Paths into the folder are served by links. Those that lead out of it must still end where they did."""
    if isinstance(value, dict):
        return {key: _anchored(inner, folder) for key, inner in value.items()}
    if isinstance(value, list):
        return [_anchored(inner, folder) for inner in value]
    return str(folder / value) if isinstance(value, str) and value.startswith("../") else value


def lay_out(environment: Environment) -> Environment:
    folder = drill_of(environment).folder
    folder.mkdir(mode=0o700, parents=True)
    (folder / FILE_NAME).write_text(yaml.safe_dump(document_for(environment), sort_keys=False))
    for entry in environment.folder.resolve().iterdir():
        if entry.name not in _NOT_SHARED:
            (folder / entry.name).symlink_to(entry)
    return Environment(folder)
