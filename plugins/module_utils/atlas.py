"""Atlas's REST API, for one of the platform's own accounts."""

from __future__ import annotations

import base64
import json
import time
import uuid
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from .connection import Connection
from .process import Refusal

_GUIDS_AT_ONCE = 100  # they go in the address

Entity = dict[str, Any]


class Rejected(Refusal):
    """The request itself is wrong, so it is no use to send it again."""


class Absent(Refusal):
    """There is no such entity."""


def _in_batches(guids: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(guids)
    while some := list(islice(remaining, _GUIDS_AT_ONCE)):
        yield some


class Atlas:
    def __init__(self, url: str, login: str, timeout: int = 600) -> None:
        self._send = Connection(url, timeout)
        self._headers = {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}
        self._headers["Content-Type"] = "application/json"

    def __call__(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        target = f"/api/atlas/v2/{path}?{urlencode(query, doseq=True)}"
        reply, text = self._send(method, target, body and json.dumps(body), self._headers)
        if cookie := reply.getheader("Set-Cookie"):  # spares Atlas a look in the directory for each request
            self._headers["Cookie"] = cookie.partition(";")[0]
        if reply.status < HTTPStatus.MULTIPLE_CHOICES:
            return json.loads(text or "{}")
        is_explained = text.startswith('{"errorCode"')
        error = {400: Rejected, 404: Absent}.get(reply.status, Refusal) if is_explained else Refusal
        raise error(f"Atlas answers {method} {path} with {reply.status} {text[:300] if is_explained else reply.reason}")

    def save(self, entities: list[Entity]) -> list[str]:
        """Create or update entities in one transaction, and return their GUIDs."""
        numbered = [{**entity, "guid": str(-number)} for number, entity in enumerate(entities, 1)]
        assigned = entities and self("POST", "entity/bulk", {"entities": numbered})["guidAssignments"]
        return [assigned[entity["guid"]] for entity in numbered]

    def delete(self, guids: Iterable[str]) -> None:
        for some in _in_batches(guids):
            self("DELETE", "entity/bulk", guid=some)

    def entities(self, guids: Iterable[str]) -> Iterable[Entity]:
        for some in _in_batches(guids):
            yield from self("GET", "entity/bulk", guid=some, ignoreRelationships="true")["entities"]

    def named(self, kind: str, name: str) -> Entity | None:
        query = {"attr:qualifiedName": name, "ignoreRelationships": "true"}
        try:
            return dict(self("GET", f"entity/uniqueAttribute/type/{kind}", **query)["entity"])
        except Absent:
            return None

    def search(self, kind: str, condition: dict[str, Any] | None = None, **more: Any) -> list[Entity]:
        request = {"typeName": kind, "entityFilters": condition, "excludeDeletedEntities": True, **more}
        return list(self("POST", "search/basic", request).get("entities", []))

    def prove(self) -> None:
        """Atlas says ACTIVE, and stores entities, while its index takes none."""
        name = uuid.uuid4().hex
        self.search("dms_probe", query=name, limit=1)  # fails at once, where a write would wait for Solr
        made = self.save([{"typeName": "dms_probe", "attributes": {"qualifiedName": name, "name": name}}])
        try:
            deadline = time.monotonic() + 10
            while not self.search("dms_probe", query=name, limit=1):
                if time.monotonic() > deadline:
                    raise Refusal("Atlas stores a new entity, and then does not find it.")
                time.sleep(0.1)
        finally:
            self.delete(made)
