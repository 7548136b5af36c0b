"""What the cache needs to know about a component."""

import hashlib
import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

Lock = dict[str, Any]


class Recipe(ABC):
    name: str
    version: str
    chosen_by = "version"
    """The key of its section that says which release it is."""

    def request(self) -> Any:
        """Return what, besides name and version, decides the lock."""
        return None

    def ingredients(self) -> Any:
        """Return what, besides the lock, decides the release. Change it when `build` changes."""
        return None

    @abstractmethod
    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        """Choose exact versions and record their hashes, staying close to the shipped lock."""

    @abstractmethod
    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        """Return a folder under `scratch` that works when a host unpacks it at `prefix`."""


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
