"""The files of an environment's key, and how one key takes over from another.

A file that the operator names may serve other environments too, so it is never written. The environment's own key then
stands beside it, with the environment's ID in its name.
"""

import os
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

from dmsctl.atomic import write_atomically

_ID_LENGTH = 12


def random_key() -> bytes:
    return f"{secrets.token_urlsafe(32)}\n".encode()


@dataclass(frozen=True)
class KeyFiles:
    named: Path
    environment_id: str | None

    @property
    def own(self) -> Path:
        mark = (self.environment_id or "")[:_ID_LENGTH]
        return self.named if mark in self.named.name else self.named.with_name(f"{self.named.name}.{mark}")

    @property
    def draft(self) -> Path:
        """The next key. It is on disk before anything is encrypted with it."""
        return self.own.with_name(f"{self.own.name}.new")

    def candidates(self) -> list[Path]:
        """The likeliest comes first."""
        return [file for file in dict.fromkeys((self.own, self.named, self.draft)) if os.access(file, os.F_OK)]

    def retired(self) -> list[Path]:
        return sorted(file for file in self.own.parent.glob("*.until-*") if file.name.startswith(self.own.name))

    def draw(self) -> None:
        if not self.draft.exists():
            write_atomically(self.draft, random_key(), 0o600)
        folder = os.open(self.draft.parent, os.O_RDONLY)
        try:
            os.fsync(folder)  # or a power cut could keep the secrets and lose the name of their key
        finally:
            os.close(folder)

    def settle(self) -> None:
        """The key that goes is kept, since it alone opens the secrets in version control."""
        if self.draft.exists():
            if self.own.exists():
                kept = f"{self.own.name}.until-{time.strftime('%Y-%m-%dT%H%M%SZ', time.gmtime())}"
                write_atomically(self.own.with_name(kept), self.own.read_bytes(), 0o600)
            self.draft.replace(self.own)
