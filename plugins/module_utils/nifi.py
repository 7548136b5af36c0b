"""The REST API of the NiFi on this host."""

from __future__ import annotations

import json
import socket
import ssl
import time
from collections.abc import Callable
from typing import Any

from .connection import Connection
from .process import Refusal

MARK = "Written by dmsctl. Edits here are undone by the next apply."
SETUP_USER = "CN=dmsctl apply"
"""The subject of NiFi's own certificate, with which we sign in."""

_URL = "https://127.0.0.1:8473"
_CERTIFICATE, _KEY = "/run/nifi/own.crt", "/run/nifi/own.key"
_PATIENCE = 120

Entity = dict[str, Any]


class NifiRefusal(Refusal):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Nifi:
    def __init__(self, timeout: int = _PATIENCE) -> None:
        try:
            tls = ssl.create_default_context(cafile=_CERTIFICATE)
            tls.load_cert_chain(_CERTIFICATE, _KEY)
        except FileNotFoundError:
            raise ConnectionRefusedError("NiFi is not running.") from None
        self._send = Connection(_URL, timeout, tls)

    def __call__(self, method: str, path: str, body: Any = None) -> Any:
        content = None if body is None else json.dumps(body)
        reply, text = self._send(method, f"/nifi-api/{path}", content, {"Content-Type": "application/json"})
        if reply.status >= 300:
            raise NifiRefusal(f"NiFi refused {method} {path}: {reply.status} {text[:500]}", reply.status)
        return json.loads(text)

    def create(self, path: str, component: Entity) -> Entity:
        return dict(self("POST", path, {"revision": {"version": 0}, "component": component}))

    def update(self, kind: str, entity: Entity, changes: Entity) -> None:
        body = {"revision": entity["revision"], "component": {"id": entity["id"], **changes}}
        entity.update(self("PUT", f"{kind}/{entity['id']}", body))

    def delete(self, kind: str, entity: Entity) -> None:
        self("DELETE", f"{kind}/{entity['id']}?version={entity['revision']['version']}")

    def set_state(self, kind: str, entity: Entity, state: str) -> None:
        body = {"revision": entity["revision"], "state": state}
        entity.update(self("PUT", f"{kind}/{entity['id']}/run-status", body))

    def contents(self, group: str) -> Entity:
        return dict(self("GET", f"flow/process-groups/{group}")["processGroupFlow"]["flow"])

    def group(self, name: str) -> Entity | None:
        """Return our process group. It has its name in its comments too, so an edit to one of the two is no loss."""
        groups = [group for group in self.contents("root")["processGroups"] if "component" in group]

        def likeness(group: Entity) -> tuple[bool, bool]:
            return group["component"].get("comments") == comments_of(name), group["component"]["name"] == name

        return max((group for group in groups if any(likeness(group))), key=likeness, default=None)

    def prove(self, name: str) -> None:
        """Raise a Refusal unless each of our processors in the group runs."""
        if not (group := self.group(name)):
            raise Refusal(f"NiFi has no process group {name}.")
        for processor in (entity["component"] for entity in self.contents(group["id"])["processors"]):
            if MARK not in (processor["config"].get("comments") or ""):
                continue
            if processor["state"] != "RUNNING" or processor["validationStatus"] != "VALID":
                causes = " ".join(processor.get("validationErrors", []))
                raise Refusal(f"In NiFi's {name}, '{processor['name']}' is not running. {causes}".strip())
            if port := processor["config"]["properties"].get("Listening Port"):
                try:
                    socket.create_connection(("127.0.0.1", int(port)), timeout=5).close()
                except (OSError, ValueError):
                    raise Refusal(f"In NiFi's {name}, '{processor['name']}' does not listen on {port}.") from None


def comments_of(name: str) -> str:
    return f"{name}. {MARK}"


def patiently(attempt: Callable[[], object]) -> None:
    """NiFi validates, starts and stops in the background, and refuses until it is done."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            attempt()
            return
        except Refusal:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
