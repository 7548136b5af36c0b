"""A row's store, as the host that has it sees it."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..hdfs_images import newest_image
from ..paths import BACKUP_HOME, DATA_ROOT


@dataclass
class Store:
    name: str
    kind: str
    folders: list[str]
    databases: list[str]
    units: list[str]
    """Those that write to it on this host."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What its kind needs to know of the platform."""
    notices: list[str] = field(default_factory=list)

    def is_present(self) -> bool:
        """A database is taken to be there if PostgreSQL's folder is, since the server may not be running."""
        if self.kind in ("hdfs", "namespace"):
            return bool(newest_image(DATA_ROOT / "namenode/name"))
        folders = [*self.folders, *(["postgresql/data"] if self.databases else [])]
        return any(any((DATA_ROOT / folder).glob("*")) for folder in folders)


@contextmanager
def stage() -> Iterator[Path]:
    """Yield an empty folder on the volume."""
    shutil.rmtree(folder := BACKUP_HOME / "stage", ignore_errors=True)  # a run may have been killed
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)
