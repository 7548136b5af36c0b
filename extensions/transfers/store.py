"""What is known of each transfer. The service and its attempts share the file; NiFi holds the queue."""

import json
import secrets
import sqlite3
import time
from dataclasses import asdict, dataclass, field
from typing import Any

WAITING = ("queued", "retrying")
UNFINISHED = (*WAITING, "running", "paused")

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS transfers (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    user TEXT AS (record ->> 'user'),
    state TEXT AS (record ->> 'state')
);
CREATE INDEX IF NOT EXISTS transfers_by_user ON transfers (user);
CREATE INDEX IF NOT EXISTS transfers_by_state ON transfers (state);
CREATE TABLE IF NOT EXISTS taken (
    transfer TEXT REFERENCES transfers ON DELETE CASCADE,
    source BLOB, stamp TEXT, target BLOB, size INTEGER, sha256 TEXT, skipped INTEGER,
    PRIMARY KEY (transfer, source)
);
CREATE INDEX IF NOT EXISTS taken_by_source ON taken (source);
CREATE TABLE IF NOT EXISTS taken_at (
    transfer TEXT, source BLOB, time REAL,
    PRIMARY KEY (transfer, source), FOREIGN KEY (transfer, source) REFERENCES taken ON DELETE CASCADE
);
CREATE TABLE IF NOT EXISTS parts (
    transfer TEXT REFERENCES transfers ON DELETE CASCADE, path BLOB, PRIMARY KEY (transfer, path)
);
CREATE TABLE IF NOT EXISTS marks (
    transfer TEXT, path BLOB, length INTEGER, crc32c INTEGER,
    PRIMARY KEY (transfer, path, length), FOREIGN KEY (transfer, path) REFERENCES parts ON DELETE CASCADE
);
CREATE TABLE IF NOT EXISTS refusals (
    user TEXT, credential TEXT, version TEXT, cause TEXT, PRIMARY KEY (user, credential)
);
"""


@dataclass
class Transfer:
    user: str
    source: str
    """As anyone may be shown it."""
    target: str
    typed_source: str
    """It may hold a password or a token, so it is kept only until the transfer ends."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    key: str = field(default_factory=secrets.token_urlsafe)
    """Lets the client follow this one transfer, also when its login has ended."""
    standing: bool = False
    flat: bool = False
    """It leaves out the folders in its source."""
    state: str = "queued"
    cause: str = ""
    ticket: int = 0
    """NiFi may hold the request more than once, and only the latest counts."""
    waits_for: list[str] = field(default_factory=list)
    """The versions of its credentials when it paused, or "client"."""
    created: float = field(default_factory=time.time)
    finished: float | None = None
    heard: float = 0
    """When NiFi was last given it, or asked for it."""
    failing_since: float | None = None
    furthest: int = 0
    """The most bytes that an attempt has reached."""
    attempts: int = 0
    asked_again: bool = False
    """The same request came while it ran, so the source may have more by now."""
    hidden: bool = False
    progress: dict[str, Any] = field(default_factory=dict)
    datasets: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Taken:
    source: str
    stamp: str
    target: str
    size: int
    sha256: str
    skipped: bool


def _blob(path: str) -> bytes:
    """A name on a cluster need not be UTF-8."""
    return path.encode(errors="surrogateescape")


def _text(path: bytes) -> str:
    return path.decode(errors="surrogateescape")


class Store:
    def __init__(self, file: str) -> None:
        self._db = sqlite3.connect(file, timeout=60, isolation_level=None)
        self._db.executescript(_SCHEMA)

    def add(self, transfer: Transfer) -> Transfer:
        self._db.execute("INSERT INTO transfers VALUES (?, ?)", (transfer.id, json.dumps(asdict(transfer))))
        return transfer

    def get(self, id: str) -> Transfer | None:
        return next(iter(self._where("id = ?", id)), None)

    def of(self, user: str) -> list[Transfer]:
        return self._where("user = ? AND NOT record ->> 'hidden'", user)

    def in_state(self, *states: str) -> list[Transfer]:
        return self._where("state IN (SELECT value FROM json_each(?))", json.dumps(states))

    def standing(self) -> list[Transfer]:
        return self._where("id GLOB 'standing-*'")

    def _where(self, condition: str, *values: object) -> list[Transfer]:
        rows = self._db.execute(f"SELECT record FROM transfers WHERE {condition} ORDER BY rowid", values)
        return [Transfer(**json.loads(record)) for (record,) in rows]

    def update(self, id: str, while_in: tuple[str, ...] | None = None, **changes: object) -> bool:
        """Say whether it was in one of those states."""
        pairs = [word for name, value in changes.items() for word in (f"$.{name}", json.dumps(value))]
        changed = self._db.execute(
            f"UPDATE transfers SET record = json_set(record{', ?, json(?)' * len(changes)}) WHERE id = ?"
            " AND (? OR state IN (SELECT value FROM json_each(?)))",
            (*pairs, id, while_in is None, json.dumps(while_in)),
        )
        return bool(changed.rowcount)

    def finish(self, id: str, state: str, cause: str = "") -> None:
        ended = {"finished": time.time(), "typed_source": "", "failing_since": None}
        self.update(id, UNFINISHED, state=state, cause=cause, **ended)

    def forget(self, id: str) -> None:
        self._db.execute("DELETE FROM transfers WHERE id = ?", (id,))

    def forget_finished_before(self, moment: float) -> None:
        self._db.execute(
            "DELETE FROM transfers WHERE record ->> 'finished' < ? AND NOT record ->> 'standing'", (moment,)
        )

    def taken(self, id: str) -> list[Taken]:
        rows = self._db.execute("SELECT * FROM taken WHERE transfer = ? ORDER BY rowid", (id,))
        return [Taken(_text(row[1]), row[2], _text(row[3]), row[4], row[5], bool(row[6])) for row in rows]

    def take(self, id: str, file: Taken) -> None:
        row = (id, _blob(file.source), file.stamp, _blob(file.target), file.size, file.sha256, file.skipped)
        self._db.execute("REPLACE INTO taken VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self._db.execute("REPLACE INTO taken_at VALUES (?, ?, ?)", (*row[:2], time.time()))

    def forget_taken_since(self, id: str, moment: float) -> None:
        since = "SELECT transfer, source FROM taken_at WHERE transfer = ? AND time > ?"
        self._db.execute(f"DELETE FROM taken WHERE (transfer, source) IN ({since})", (id, moment))

    def known_sha256(self, transfer: Transfer, path: str, stamp: str) -> str | None:
        """What the user's earlier transfers from the same place found."""
        rows = self._db.execute(
            "SELECT sha256 FROM taken JOIN transfers ON transfer = id"
            " WHERE source = ? AND stamp = ? AND +user = ? AND record ->> 'source' = ?",
            (_blob(path), stamp, transfer.user, transfer.source),
        )
        return next((str(sha256) for (sha256,) in rows.fetchall()), None)

    def parts(self, id: str) -> list[str]:
        return [_text(path) for (path,) in self._db.execute("SELECT path FROM parts WHERE transfer = ?", (id,))]

    def add_part(self, id: str, path: str) -> bool:
        """Say whether it is new."""
        return bool(self._db.execute("INSERT OR IGNORE INTO parts VALUES (?, ?)", (id, _blob(path))).rowcount)

    def remove_part(self, id: str, path: str) -> None:
        self._db.execute("DELETE FROM parts WHERE transfer = ? AND path = ?", (id, _blob(path)))

    def add_mark(self, id: str, path: str, length: int, crc32c: int) -> None:
        self._db.execute("REPLACE INTO marks VALUES (?, ?, ?, ?)", (id, _blob(path), length, crc32c))

    def mark_before(self, id: str, path: str, length: int) -> tuple[int, int]:
        query = "SELECT max(length), crc32c FROM marks WHERE (transfer, path) = (?, ?) AND length <= ?"
        [(mark, crc32c)] = self._db.execute(query, (id, _blob(path), length))
        return mark or 0, crc32c or 0

    def refusal(self, user: str, credential: str, version: str) -> str | None:
        query = "SELECT cause FROM refusals WHERE (user, credential, version) = (?, ?, ?)"
        return next((str(cause) for (cause,) in self._db.execute(query, (user, credential, version)).fetchall()), None)

    def note_refusal(self, user: str, credential: str, version: str, cause: str) -> None:
        self._db.execute("REPLACE INTO refusals VALUES (?, ?, ?, ?)", (user, credential, version, cause))

    def forget_refusal(self, user: str, credential: str) -> None:
        self._db.execute("DELETE FROM refusals WHERE (user, credential) = (?, ?)", (user, credential))
