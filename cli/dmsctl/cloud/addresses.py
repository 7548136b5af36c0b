"""The hosts' addresses as the cloud last gave them, so that `ssh` and `status` work while its API is down."""

import json
from pathlib import Path
from typing import Any

from dmsctl.atomic import write_atomically
from dmsctl.environment import Environment

Addresses = dict[str, dict[str, Any]]
"""By host: `address`, `public_address`, `volume` (its ID) and `memory`, each as far as it exists."""


def recall(environment: Environment) -> Addresses | None:
    return json.loads(_file(environment).read_bytes()) if _file(environment).exists() else None


def remember(environment: Environment, addresses: Addresses) -> None:
    if environment.id and recall(environment) != addresses:
        write_atomically(_file(environment), json.dumps(addresses).encode())


def forget(environment: Environment) -> None:
    _file(environment).unlink(missing_ok=True)


def _file(environment: Environment) -> Path:
    return environment.scratch / f"addresses-{environment.id}.json"
