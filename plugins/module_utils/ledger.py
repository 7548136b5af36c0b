"""What each service put on this host, so that `prune` and `destroy` remove that and nothing else."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

LEDGERS = Path("/var/lib/dms")
SIGN_OUTS = LEDGERS / "openldap/sign-outs"
"""Names whose logins are still to be ended. It is on disk, since a run may be killed in between."""
INVITATIONS = LEDGERS / "openldap/invitations"
"""Likewise, those who are still to be sent a link."""


class Ledger:
    def __init__(self, service: str) -> None:
        self.folder = LEDGERS / service
        self._file = self.folder / "made"

    def entries(self, kind: str) -> list[str]:
        lines = self._file.read_text().splitlines() if self._file.exists() else []
        return [name for found, name in map(json.loads, lines) if found == kind]

    def note(self, kind: str, name: object) -> None:
        """Call this before making the thing, so that a killed run leaves nothing unaccounted for."""
        if str(name) not in self.entries(kind):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._file.open("a") as file:
                file.write(json.dumps([kind, str(name)]) + "\n")

    def forget(self, kind: str, name: object) -> None:
        kept = (line for line in self._file.read_text().splitlines(True) if json.loads(line) != [kind, str(name)])
        (draft := self._file.with_suffix(".new")).write_text("".join(kept))
        draft.replace(self._file)

    def put_back(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        if os.path.lexists(original := self.original(path)):
            shutil.copy2(original, path, follow_symlinks=False)

    def original(self, path: Path) -> Path:
        return self.folder / "originals" / path.relative_to("/")

    def note_file(self, path: Path) -> None:
        if str(path) not in self.entries("file") and os.path.lexists(path):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.original(path).parent.mkdir(parents=True, exist_ok=True)
            self.original(path).unlink(missing_ok=True)
            shutil.copy2(path, self.original(path), follow_symlinks=False)
        self.note("file", path)
