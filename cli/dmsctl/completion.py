"""What the shell offers after Tab. It changes nothing and asks no host."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import typer

from dmsctl.collection import COLLECTION
from dmsctl.errors import Failure
lazy from dmsctl.commands.remote import units_by_name
lazy from dmsctl.environment import Environment, environment_names, find_environment
lazy from dmsctl.secrets.store import SecretStore


def environments() -> list[str]:
    return environment_names()


def _from_environment(names_in: Callable[[Environment], Iterable[Any]]) -> Callable[[typer.Context], list[str]]:
    def complete(context: typer.Context) -> list[str]:
        try:
            return sorted(filter(None, names_in(find_environment(context.params.get("env")))))
        except Failure, OSError:  # the command will say what is wrong; here it would garble the line
            return []

    return complete


hosts = _from_environment(lambda environment: environment.topology.hosts)
services = _from_environment(lambda environment: units_by_name(environment.topology))
users = _from_environment(lambda environment: environment.platform.users)
secrets = _from_environment(lambda environment: SecretStore(environment).read())
stored_services = _from_environment(
    lambda environment: {store.service for host in environment.topology.hosts.values() for store in host.stores}
)


def tags(incomplete: str) -> list[str]:
    """Complete the last one of a list like host,ck."""
    tasks = "".join(file.read_text() for file in (COLLECTION / "roles").glob("*/tasks/*.yml"))
    known = set(re.findall(r"[\w-]+", " ".join(re.findall(r"\btags: (\[.*?\]|[\w-]+)", tasks))))
    *given, _ = incomplete.split(",")
    return [",".join([*given, tag]) for tag in sorted(known - {"always", "never", *given})]
