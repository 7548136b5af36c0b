"""The roster, for the followers on the other hosts. Each asks again when it has acted on what it got."""

from __future__ import annotations

import hashlib
import json
import threading
import time
from typing import Any

LONGEST_WAIT = 15  # seconds
_FOR_FOLLOWERS = 8  # seconds that a sign-in waits at most


class Announcer:
    def __init__(self) -> None:
        self._news = threading.Condition()
        self.version, self._text = "", b""
        self._followers: dict[str, tuple[str, float]] = {}

    def announce(self, roster: dict[str, Any]) -> None:
        with self._news:
            self._text = json.dumps(roster, sort_keys=True).encode()
            self.version = hashlib.sha256(self._text).hexdigest()
            self._news.notify_all()

    def newer_than(self, version: str, follower: str) -> tuple[str, bytes] | None:
        with self._news:
            self._followers[follower] = version, time.monotonic()
            self._news.notify_all()
            is_news = self._news.wait_for(lambda: self.version not in ("", version), LONGEST_WAIT)
            return (self.version, self._text) if is_news else None

    def wait_for_followers(self) -> None:
        """One that has been silent is not waited for."""

        def are_current() -> bool:
            since = time.monotonic() - LONGEST_WAIT - _FOR_FOLLOWERS
            return all(has == self.version for has, asked in self._followers.values() if asked > since)

        with self._news:
            self._news.wait_for(are_current, _FOR_FOLLOWERS)
