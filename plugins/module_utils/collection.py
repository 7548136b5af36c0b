"""A collection's rules, and the record of its jobs, on the NameNode's host."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from . import roster

HOME = Path("/srv/dms/collections")
RULES = HOME / "rules.json"
OWNER = "hdfs"

Record = dict[str, Any]


@dataclass
class Collection:
    name: str
    path: str
    key: str
    read: list[str]
    write: list[str]
    read_group: str
    write_group: str
    replication: int | None
    quota: int | None
    copies: int
    snapshots: dict[str, int] | None
    check: dict[str, int]
    groups: dict[str, list[str]]
    admins: str

    @cached_property
    def writers(self) -> set[str]:
        return self._people(self.write)

    @cached_property
    def mere_readers(self) -> set[str]:
        return self._people(self.read) - self.writers - self.admin_names

    @cached_property
    def admin_names(self) -> set[str]:
        return {OWNER, "admin", *self.groups[self.admins]}

    def _people(self, names: list[str]) -> set[str]:
        return {person for name in names for person in self.groups.get(name, [name])}

    def record(self, job: str) -> Record:
        file = HOME / f"{self.key}.{job}.json"
        return dict(json.loads(file.read_bytes())) if file.exists() else {}

    def note(self, job: str, record: Record) -> None:
        write_whole(HOME / f"{self.key}.{job}.json", json.dumps(record))

    @contextmanager
    def turn(self, job: str) -> Iterator[None]:
        """An apply and the keeper may both want to run a job."""
        lock = os.open(HOME / f"{self.key}.{job}.lock", os.O_CREAT | os.O_RDONLY | os.O_NOFOLLOW, 0o644)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        finally:
            os.close(lock)


def parse(text: str) -> list[Collection]:
    rules = json.loads(text)["collections"]
    for name, roles in roster.roles().items():
        for group in roles.keys() & rules["groups"].keys():
            rules["groups"][group].append(name)
    return [Collection(**entry, groups=rules["groups"], admins=rules["admins"]) for entry in rules["entries"]]


def in_force() -> list[Collection]:
    return parse(RULES.read_text()) if RULES.exists() else []


def write_whole(file: Path, text: str) -> None:
    draft = file.with_suffix(".new")
    draft.unlink(missing_ok=True)
    with draft.open("x") as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)
