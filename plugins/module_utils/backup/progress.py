"""How far a restore has come on this host. It is on the volume, so that the next run goes on from there."""

from __future__ import annotations

import json
import shutil
from typing import Any

from ..collection import write_whole
from ..ledger import Ledger
from ..paths import RESTORING

_FILE = RESTORING / "progress.json"


def read() -> dict[str, Any] | None:
    """Return the `backup`, the `stores` that it replaces here, those that are `done`, and `old_namespace`."""
    return dict(json.loads(_FILE.read_bytes())) if _FILE.exists() else None


def begin(backup: str | None, stores: list[str], old_namespace: bool) -> None:
    before = read() or {"backup": backup, "stores": [], "done": [], "old_namespace": False}
    if before["backup"] != backup:
        before["done"] = [store for store in before["done"] if store not in stores]
    Ledger("host").note("tree", RESTORING)
    RESTORING.parent.mkdir(exist_ok=True)
    RESTORING.mkdir(mode=0o700, exist_ok=True)
    news = {"stores": sorted({*before["stores"], *stores}), "old_namespace": before["old_namespace"] or old_namespace}
    write_whole(_FILE, json.dumps({**before, **news, "backup": backup}))


def note_done(store: str) -> None:
    progress = json.loads(_FILE.read_bytes())
    write_whole(_FILE, json.dumps({**progress, "done": [*progress["done"], store]}))


def end() -> None:
    shutil.rmtree(RESTORING, ignore_errors=True)
