"""What platform.yml says about transfers: who there is, and the clusters, sources and standing transfers."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...plugins.module_utils import roster
from . import addresses
from .addresses import Address
from .errors import Failed, Interrupted


@dataclass
class End:
    """One side of a transfer."""

    address: Address
    named: dict[str, Any] = field(default_factory=dict, repr=False)
    """The operator's entry for it. Without one, a server must have a public address."""
    credential: str | None = None
    """The name under which its user may have stored a login."""
    login: dict[str, str] = field(default_factory=dict, repr=False)
    version: str = ""
    """It changes when a stored login does."""

    @property
    def place(self) -> str:
        """What its user calls it when they store a login."""
        return self.address.name if self.address.kind == "hpc" else self.address.origin

    @property
    def login_name(self) -> str:
        return self.credential or f"source {self.address.origin}"


@dataclass
class Rules:
    people: dict[str, list[str]]
    """Those who may sign in, each with their organizations."""
    services: list[str]
    clusters: dict[str, dict[str, Any]]
    sources: dict[str, dict[str, Any]]
    standing: dict[str, dict[str, Any]]
    collections: list[str]
    streams: dict[str, dict[str, Any]]
    has_institution: bool
    awaits_roster: bool = False
    """The institution's people are not among `people` yet, as on a host that has just been rebuilt."""

    def ends(self, user: str, source: str, target: str) -> tuple[End, End]:
        if user not in self.people and self.awaits_roster:
            raise Interrupted("The list of the institution's people has not come yet.")
        if user not in self.people:
            raise Failed(f"The account {user} is closed.")
        ends = self._end(user, addresses.parse(source)), self._end(user, addresses.parse(target))
        if ends[1].address.kind not in addresses.TARGETS:
            raise Failed(f"{ends[1].address.kind}:// can only be a source.")
        if ends[0].address.kind == ends[1].address.kind == "local":
            raise Failed("Both places are on your machine. For the platform, start one with hdfs:, ckan: or hpc:.")
        return ends

    def sources_for(self, user: str) -> dict[str, dict[str, Any]]:
        groups = {user, *self.people[user]}
        return {name: entry for name, entry in self.sources.items() if groups & {*entry["read"]}}

    def credential_name(self, place: str, known: bool = True) -> str:
        """A login is for a cluster, or for a server's protocol and port."""
        if "://" in place:
            return _credential_for(addresses.parse(place))
        name = place.removeprefix("hpc:").rstrip("/")
        if known:
            _known("cluster", name, self.clusters)
        return name

    def _end(self, user: str, address: Address) -> End:
        if address.kind in ("hdfs", "ckan") and address.kind not in self.services:
            raise Failed(f"This platform has no {address.kind.upper()}.")
        if address.kind in ("hdfs", "ckan", "local"):
            return End(address)
        if address.kind == "hpc":
            return End(address, _known("cluster", address.name, self.clusters), address.name)
        usable = self.sources_for(user)
        if address.kind == "source":
            root = addresses.parse((entry := _known("source", address.name, usable))["url"])
            path = root.path if address.path == "/" else root.path.rstrip("/") + address.path
            return _named(root.at(path), entry, {})
        for entry in sorted(usable.values(), key=lambda entry: -len(entry["url"])):
            if (root := addresses.parse(entry["url"])).holds(address):
                return _named(root.at(address.path, address.as_typed.partition("?")[2]), entry, address.login)
        return End(address, credential=_credential_for(address), login=address.login)


def _named(address: Address, entry: dict[str, Any], typed: dict[str, str]) -> End:
    """Where the operator gives no login, the user's own counts."""
    if not (login := entry["login"]):
        return End(address, entry, _credential_for(address), typed)
    return End(address, entry, login=login, version=hashlib.sha256(json.dumps(login).encode()).hexdigest())


def _credential_for(address: Address) -> str:
    return address.origin.replace("://", ":")  # Vault would take slashes for folders


def _known(what: str, name: str, entries: dict[str, dict[str, Any]]) -> dict[str, Any]:
    if name not in entries:
        raise Failed(f"You have no {what} named {name!r}. You have: {', '.join(entries) or 'none'}.")
    return entries[name]


def in_force(file: Path) -> Rules:
    """A change holds at once, and interrupts no transfer."""
    return _as_of(file, file.stat().st_mtime_ns, roster.version())


@lru_cache(maxsize=1)
def _as_of(file: Path, written: int, of_roster: object) -> Rules:
    found = json.loads(file.read_bytes())["transfers"]
    found["people"] |= {name: list(roles) for name, roles in roster.roles().items()}
    return Rules(awaits_roster=found["has_institution"] and not of_roster, **found)
