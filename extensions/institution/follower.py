"""Brings the registrar's roster to a service on this host."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ...plugins.module_utils import roster as local
from ...plugins.module_utils.collection import OWNER, write_whole
from ...plugins.module_utils.connection import Connection
from ...plugins.module_utils.persisting import keep_trying
from ...plugins.module_utils.process import Refusal
from ...plugins.module_utils.webhdfs import FileSystem

Roster = dict[str, Any]

_AFRESH = 300  # seconds after which all is compared again, as it must be after a restore


class File:
    """For Hue, Atlas, the transfers and the collections' keeper."""

    def __call__(self, roster: Roster) -> None:
        write_whole(local.FILE, json.dumps({name: account["roles"] for name, account in roster["accounts"].items()}))


class Homes:
    def __init__(self, namenodes: list[str], principal: str) -> None:
        self._files, self._quotas = FileSystem(namenodes, principal), dict[str, int]()

    def __call__(self, roster: Roster) -> None:
        found = dict(self._files.children("/user"))
        for name, account in roster["accounts"].items():
            status = found.get(home := f"/user/{name}")
            # Half made, or not at all. Anything else there is somebody else's.
            if is_due := not status or (status["owner"], status["childrenNum"], status["type"]) == (
                OWNER,
                0,
                "DIRECTORY",
            ):
                self._files("PUT", home, "MKDIRS", permission="700")
            if is_due or (status and status["owner"] == name and self._quotas.get(name) != account["quota"]):
                self._files("PUT", home, "SETQUOTA", storagespacequota=account["quota"])
                self._quotas[name] = account["quota"]
            if is_due:
                self._files("PUT", home, "SETOWNER", owner=name)


class Ckan:
    def __init__(self, url: str, token: str, subject_prefix: str) -> None:
        self._send, self._prefix = Connection(url), subject_prefix
        self._headers = {"Authorization": token, "Content-Type": "application/json"}

    def __call__(self, roster: Roster) -> None:
        body = json.dumps({**roster, "subject_prefix": self._prefix})
        reply, text = self._send("POST", "/api/3/action/dms_roster_update", body, self._headers)
        if reply.status != HTTPStatus.OK:
            raise Refusal(f"CKAN answers {reply.status}: {' '.join(text[:200].split())}")


def follow(settings: dict[str, Any], working: Callable[[], None]) -> None:
    kinds: dict[str, Callable[..., Callable[[Roster], None]]] = {"file": File, "homes": Homes, "ckan": Ckan}
    act, ask = kinds[settings["kind"]](**settings["arguments"]), Connection(settings["url"], timeout=60)
    version, acted = "", 0.0
    while True:
        known = version if time.monotonic() - acted < _AFRESH else ""
        headers = {"Authorization": settings["secret"], "X-Follower": settings["name"], "X-Version": known}
        reply, text = ask("GET", "/_dms/roster", None, headers)
        if reply.status == HTTPStatus.OK:
            act(json.loads(text))
            version, acted = reply.headers["X-Version"], time.monotonic()
        elif reply.status != HTTPStatus.NO_CONTENT:
            raise Refusal(f"The registrar answers {reply.status} {reply.reason}.")
        working()


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_bytes())
    Path(given["problems"]).mkdir()
    keep_trying("The roster", partial(follow, given), Path(given["problems"]))
