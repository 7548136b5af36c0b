"""What a follower knows of its source, and the changes that it has yet to pass on. It is all on disk."""

from __future__ import annotations

import json
import sqlite3
import time
import uuid
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

KEPT_DAYS = 3
LISTED = "listed"
"""The action for something that was there already. Atlas takes it in, and webhooks are not called."""
CAUGHT_UP = "caught up"
"""The note of the last event before the store first had all of the source. Each start clears it."""

Attributes = dict[str, Any]

_TABLES = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 16000000;
CREATE TABLE IF NOT EXISTS notes (name PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS items (kind, key, attributes, look, PRIMARY KEY (kind, key));
CREATE TABLE IF NOT EXISTS guids (kind, key, guid, PRIMARY KEY (kind, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY AUTOINCREMENT, time DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    action, kind, key, attributes
);
"""
_LOG = "INSERT INTO events (action, kind, key, attributes)"
_ITEMS_AT_ONCE = 1000
_ANY_AUDIENCE = {"audience": None}


class Event(NamedTuple):
    number: int
    time: str
    action: str
    kind: str
    key: str
    attributes: Attributes


class Store:
    """One for each thread. Nothing is kept until `commit`."""

    def __init__(self, file: Path) -> None:
        self._database = sqlite3.connect(file, timeout=3600)
        self._database.executescript(_TABLES)
        self._run, self.commit, self.close = self._database.execute, self._database.commit, self._database.close
        self._run("INSERT OR IGNORE INTO notes VALUES ('id', ?)", [json.dumps(uuid.uuid4().hex)])
        self.commit()
        self.id: str = self.recall("id")
        self._was_filled = self.recall("filled", False)

    def recall(self, name: str, default: Any = None) -> Any:
        row = self._run("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def note(self, name: str, value: Any) -> None:
        self._run("REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(value)])

    def replace(self, kind: str, root: str, items: Iterable[tuple[str, Attributes]]) -> None:
        """Make these the only items at a key and below it, and log what that changes."""
        look, remaining = time.time_ns(), iter(items)
        while some := list(islice(remaining, _ITEMS_AT_ONCE)):
            for key, attributes in some:
                self._put(kind, key, attributes, look)
            if len(some) == _ITEMS_AT_ONCE:  # the other threads get their turn while the next are fetched
                self.commit()
        unseen = "FROM items WHERE kind = ? AND key >= ? AND key < ? AND (key = ? OR key > ?) AND look != ?"
        values = [kind, root, f"{root}0", root, f"{root}/", look]  # 0 is the character after /
        self._run(f"{_LOG} SELECT 'deleted', kind, key, attributes {unseen}", values)
        self._run(f"DELETE {unseen}", values)

    def _put(self, kind: str, key: str, attributes: Attributes, look: int) -> None:
        text = json.dumps(attributes, sort_keys=True)
        known = self._run("SELECT attributes FROM items WHERE kind = ? AND key = ?", [kind, key]).fetchone()
        self._run("REPLACE INTO items VALUES (?, ?, ?, ?)", [kind, key, text, look])
        if known != (text,):
            is_news = not known or json.loads(known[0]) | _ANY_AUDIENCE != attributes | _ANY_AUDIENCE
            action = ("changed" if known else "created") if is_news and self._was_filled else LISTED
            self._run(f"{_LOG} VALUES (?, ?, ?, ?)", [action, kind, key, text])

    def commit_caught_up(self) -> None:
        """Commit, at a moment when the store has all of the source."""
        if self.recall(CAUGHT_UP) is None:
            self.note(CAUGHT_UP, self.last_number())
            self.note("filled", True)
        self._was_filled = True
        self.commit()

    def count(self, kind: str) -> int:
        return int(self._run("SELECT count(*) FROM items WHERE kind = ?", [kind]).fetchone()[0])

    def list_all_again(self) -> int:
        """Return the number of the last event before the list."""
        self._run("DELETE FROM guids")
        before = self.last_number()
        self._run(f"{_LOG} SELECT ?, kind, key, attributes FROM items", [LISTED])
        return before

    def last_number(self) -> int:
        return int(self._run("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0])

    def events_after(self, number: int, limit: int) -> list[Event]:
        rows = self._run("SELECT * FROM events WHERE number > ? ORDER BY number LIMIT ?", [number, limit])
        return [Event._make([*row[:-1], json.loads(row[-1])]) for row in rows]

    def missed_after(self, number: int) -> int:
        """Return how many of the next events have expired."""
        last, following = self.last_number(), self.events_after(number, 1)  # in this order: more may come in between
        return (following[0].number - 1 if following else last) - number

    def trim(self, readers: list[str]) -> None:
        """Drop the events that all have read, and old ones: a reader that is gone must not fill the volume."""
        last, read = self.last_number(), min(self.recall(reader, 0) for reader in readers)
        oldest = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - KEPT_DAYS * 86400))
        young = self._run("SELECT number FROM events WHERE time >= ? ORDER BY number LIMIT 1", [oldest]).fetchone()
        self._run("DELETE FROM events WHERE number <= ?", [max(read, young[0] - 1) if young else last])
        self.commit()

    def forget_notes(self, prefix: str, but: list[str]) -> None:
        for (name,) in self._run("SELECT name FROM notes").fetchall():
            if name.startswith(prefix) and name not in but:
                self._run("DELETE FROM notes WHERE name = ?", [name])

    def guid_of(self, kind: str, key: str) -> str | None:
        row = self._run("SELECT guid FROM guids WHERE kind = ? AND key = ?", [kind, key]).fetchone()
        return row[0] if row else None

    def set_guid(self, kind: str, key: str, guid: str | None) -> None:
        self._run("DELETE FROM guids WHERE kind = ? AND key = ?", [kind, key])
        if guid:
            self._run("INSERT INTO guids VALUES (?, ?, ?)", [kind, key, guid])
