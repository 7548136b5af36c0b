"""A tarball from Apache's downloads, or the operator's own in its place."""

import hashlib
import os
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dmsctl.artifacts.archive import download, fetch
from dmsctl.artifacts.recipe import Lock, Recipe, sha256_of
from dmsctl.errors import Failure
from dmsctl.model.sections.components import Archive

MIRROR = "DMSCTL_APACHE_MIRROR"


@dataclass
class FromApache(Recipe):
    name: str
    version: str
    archive: Archive | None
    folder: Path
    cache: Path

    @property
    @abstractmethod
    def path(self) -> str:
        """Where the tarball is under Apache's dist folder."""

    @property
    def url(self) -> str:
        return f"{(os.environ.get(MIRROR) or 'https://archive.apache.org/dist').rstrip('/')}/{self.path}"

    def request(self) -> Any:
        return self.archive.sha256.lower() if self.archive else None

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        if self.archive:
            return {"sha256": self.archive.sha256.lower()}
        # Some projects write the digest as sha512sum does, and some in groups over several lines.
        published = b"".join(fetch(f"{self.url}.sha512", scratch).read_bytes().lower().split())
        with (file := fetch(self.url, scratch)).open("rb") as stream:
            if hashlib.file_digest(stream, "sha512").hexdigest().encode() not in published:
                raise Failure(f"{self.url} does not have the SHA-512 digest that is published beside it.")
        lock = {"sha256": sha256_of(file)}
        self.keep(file, lock)
        return lock

    def keep(self, file: Path, lock: Lock) -> None:
        self._kept(lock).parent.mkdir(exist_ok=True)
        file.replace(self._kept(lock))

    def tarball(self, lock: Lock, scratch: Path) -> Path:
        if (kept := self._kept(lock)).exists() and sha256_of(kept) == lock["sha256"]:
            return kept.replace(scratch / Path(self.path).name)
        return download(self.archive or Archive(url=self.url, sha256=lock["sha256"]), self.folder, scratch)

    def _kept(self, lock: Lock) -> Path:
        """Between pinning and building, so that it is downloaded once."""
        return self.cache / "downloads" / str(lock["sha256"])
