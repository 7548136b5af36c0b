"""An attempt's account of its files, which the next attempt and the user both read."""

from typing import Any

from .places.place import Entry
from .store import Store, Taken, Transfer

COUNTS = ("files", "copied", "skipped", "failed", "left_out", "bytes", "bytes_done")

_NAMES_KEPT = 50


class Journal:
    def __init__(self, store: Store, transfer: Transfer) -> None:
        self._store, self._transfer, self.transfer = store, transfer, transfer.id
        self._earlier = {file.source: file for file in store.taken(transfer.id)}
        self.counts = dict.fromkeys(COUNTS, 0)
        self.failures: list[dict[str, str]] = []
        self._left_out: list[str] = []
        self.under_way = 0

    def has_taken(self, file: Entry) -> bool:
        earlier = self._earlier.get(file.path)
        if earlier and not file.stamp:  # a page that is made for each request is new each time
            return not self._transfer.standing or earlier.size == file.size
        return earlier is not None and earlier.stamp == file.stamp

    def plan(self, files: dict[str, Entry], left_out: list[str], unreadable: dict[str, str]) -> list[str]:
        """Return the targets that no earlier attempt has finished."""
        self.counts |= {"files": len(files), "bytes": sum(file.size or 0 for file in files.values())}
        self.counts["left_out"], self._left_out = len(left_out), left_out[:_NAMES_KEPT]
        for path, cause in unreadable.items():
            self.fail_unlisted(path, cause)
        for file in filter(self.has_taken, files.values()):
            self._count(self._earlier[file.path])
        return [path for path, file in files.items() if not self.has_taken(file)]

    def take(self, file: Entry, target: str, size: int, sha256: str, skipped: bool) -> None:
        self._store.take(self.transfer, taken := Taken(file.path, file.stamp, target, size, sha256, skipped))
        self.counts["bytes"] += size if file.size is None else 0
        self._count(taken)

    def _count(self, taken: Taken) -> None:
        self.counts["skipped" if taken.skipped else "copied"] += 1
        self.counts["bytes_done"] += taken.size

    def leave(self, file: Entry) -> None:
        self.counts["files"] -= 1
        self.counts["bytes"] -= file.size or 0

    def fail_unlisted(self, path: str, cause: str) -> None:
        self.counts["files"] += 1
        self.fail(path, cause)

    def fail(self, path: str, cause: str) -> None:
        self.counts["failed"] += 1
        if len(self.failures) < _NAMES_KEPT:
            self.failures.append({"path": path, "cause": cause})

    def sha256_of(self, file: Entry) -> str | None:
        return self._store.known_sha256(self._transfer, file.path, file.stamp)

    def begin_part(self, path: str) -> bool:
        """Say whether an earlier attempt may have begun it."""
        return not self._store.add_part(self.transfer, path)

    def mark(self, part: str, length: int, crc32c: int) -> None:
        self._store.add_mark(self.transfer, part, length, crc32c)

    def mark_before(self, part: str, length: int) -> tuple[int, int]:
        return self._store.mark_before(self.transfer, part, length)

    def part_is_gone(self, path: str) -> None:
        self._store.remove_part(self.transfer, path)

    def progress(self) -> dict[str, Any]:
        done = self.counts["bytes_done"] + self.under_way
        return {**self.counts, "bytes_done": done, "failures": self.failures, "left_out_paths": self._left_out}
