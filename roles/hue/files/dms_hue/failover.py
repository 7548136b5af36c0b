"""Hue knows one NameNode. This sends its requests to whichever is active."""

import time
from collections import deque
from typing import Any

import requests

_PATIENCE, _CONNECTING = 60, 3  # seconds
_PASSING = ("StandbyException", "RetriableException")


def install(namenodes: list[str]) -> None:
    configured, in_turn, send = f"{namenodes[0]}/", deque(namenodes), requests.Session.request

    def request(session: Any, method: str, url: str, **options: Any) -> Any:
        if not url.startswith(configured):
            return send(session, method, url, **options)
        deadline = time.monotonic() + _PATIENCE
        options["timeout"] = (_CONNECTING, options.get("timeout"))
        while True:
            namenode, is_last = in_turn[0], time.monotonic() > deadline
            try:
                reply = send(session, method, f"{namenode}/{url.removeprefix(configured)}", **options)
                if is_last or reply.status_code != 403 or not any(name in reply.text for name in _PASSING):
                    return reply
            except requests.ConnectionError:
                if is_last:
                    raise
            if in_turn[0] == namenode:  # unless another thread has moved on
                in_turn.rotate()
            time.sleep(0.2)

    if len(namenodes) > 1:
        requests.Session.request = request
