"""Calls one of the operator's addresses for each event, in order, signed as Standard Webhooks says."""

from __future__ import annotations

import base64
import hmac
import json
import ssl
import time
from collections.abc import Callable
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPSConnection
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from ...plugins.module_utils.process import Refusal
from .store import KEPT_DAYS, Event, Store

PREFIX = "webhook "

_PAUSE = 0.5  # seconds
_ABOUT_THE_EVENT = (HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)


class Webhook:
    def __init__(self, store: Store, name: str, settings: dict[str, Any]) -> None:
        self._store, self._name, self._settings = store, name, settings
        url, tls = urlsplit(settings["url"]), ssl.create_default_context(cadata=settings["ca"])
        self._connection = HTTPSConnection(
            urlsplit(settings["proxy"] or settings["url"]).netloc, timeout=30, context=tls
        )
        if settings["proxy"]:
            self._connection.set_tunnel(url.netloc)
        self._target = urlunsplit(("", "", url.path or "/", url.query, ""))

    def deliver(self, working: Callable[[], None]) -> None:
        store = self._store
        with closing(self._connection):
            while True:
                if missed := store.missed_after(position := store.recall(self._name)):
                    print(f"{self._name} has lost up to {missed} events that were older than {KEPT_DAYS} days.")
                    self._advance(position := position + missed)
                for event in (events := store.events_after(position, 200)):
                    if self._wants(event):
                        self._call(event)
                        self._advance(event.number)
                        working()
                if events:
                    self._advance(events[-1].number)
                else:
                    self._connection.close()
                    working()
                    time.sleep(_PAUSE)

    def _advance(self, position: int) -> None:
        self._store.note(self._name, position)
        self._store.commit()

    def _wants(self, event: Event) -> bool:
        only = self._settings["collections"]
        in_scope = not only or event.kind == "dataset" or event.attributes["collection"] in only
        return in_scope and f"{event.kind}.{event.action}" in self._settings["events"]

    def _call(self, event: Event) -> None:
        data = {"key": event.key, **{name: value for name, value in event.attributes.items() if name != "audience"}}
        body = json.dumps({"type": f"{event.kind}.{event.action}", "timestamp": event.time, "data": data})
        message, now = f"{self._store.id}-{event.number}", str(int(time.time()))
        key = base64.b64decode(self._settings["secret"].removeprefix("whsec_"))
        signature = base64.b64encode(hmac.digest(key, f"{message}.{now}.{body}".encode(), "sha256")).decode()
        headers = {"webhook-id": message, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
        self._connection.request("POST", self._target, body, {**headers, "Content-Type": "application/json"})
        reply = self._connection.getresponse()
        reply.read()
        if reply.status in _ABOUT_THE_EVENT:
            print(f"{self._name} answered {reply.status} to {message}, which is not sent again.")
        elif reply.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise Refusal(f"It answers {reply.status} {reply.reason}.")
