"""Passes a follower's events on to Atlas, many in one request."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...plugins.module_utils.atlas import Atlas, Rejected
from .store import CAUGHT_UP, Event, Store

POSITION = "atlas"
"""The store's note of the last event that Atlas has."""

_TYPES = {"collection": "hdfs_collection", "file": "hdfs_file", "dataset": "ckan_dataset"}
_BOOKMARK = "__dms_bookmark"
_EVENTS_AT_ONCE = 500
_PAUSE, _IDLE_LOOK = 0.2, 10  # seconds


class Publisher:
    def __init__(self, store: Store, atlas: Atlas, kinds: tuple[str, ...]) -> None:
        self._store, self._atlas, self._kinds = store, atlas, kinds

    def publish(self, working: Callable[[], None]) -> None:
        store, looked = self._store, 0.0
        while True:
            if store.last_number() > store.recall(POSITION, 0) or time.monotonic() - looked > _IDLE_LOOK:
                self._refill_if_behind()
                self._send_next()
                self._sweep_if_due()
                working()
                looked = time.monotonic()
            else:
                time.sleep(_PAUSE)

    def _refill_if_behind(self) -> None:
        """Atlas or this host may have been made anew, or put back from a backup."""
        store, position = self._store, self._store.recall(POSITION, 0)
        found = (self._atlas.named(_BOOKMARK, self._kinds[0]) or {}).get("attributes")
        in_step = found and found["store"] == store.id and position <= found["position"] <= store.last_number()
        if not in_step or store.missed_after(position):
            self._atlas.save([self._bookmark(-1)])  # if Atlas takes no writes, each attempt must not list everything
            print("Atlas is not in step, so it gets everything again.")
            store.note(POSITION, position := store.list_all_again())
            store.note("sweep", {"after": store.last_number(), "older_than": _now()})
            store.commit()
            self._atlas.save([self._bookmark(position)])

    def _send_next(self) -> None:
        store, position = self._store, self._store.recall(POSITION, 0)
        in_doubt = max(0, store.recall("sending", 0) - position)
        if not (events := store.events_after(position, in_doubt or _EVENTS_AT_ONCE)):
            return
        store.note("sending", position := events[-1].number)
        store.commit()
        latest = {(event.kind, event.key): event for event in events}.values()
        gone, present = ([e for e in latest if (e.action == "deleted") is deleted] for deleted in (True, False))
        if in_doubt:
            # An Atlas that was killed may have stored these without indexing them, which an update cannot mend.
            created = [e for e in present if e.action == "created" and not store.guid_of(e.kind, e.key)]
            self._atlas.delete(filter(None, self._save(created)))
        self._atlas.delete(filter(None, (store.guid_of(event.kind, event.key) for event in gone)))
        guids = self._save(present, self._bookmark(position))
        for event in gone:
            store.set_guid(event.kind, event.key, None)
        for event, guid in zip(present, guids, strict=True):
            store.set_guid(event.kind, event.key, guid)
        store.note(POSITION, position)
        store.commit()

    def _save(self, events: list[Event], *extra: dict[str, Any]) -> Sequence[str | None]:
        try:
            return self._atlas.save([*map(_entity, events), *extra])[: len(events)]
        except Rejected as rejection:  # one that Atlas will never take must not hold up the rest
            if len(events) == 1 and not extra:
                print(f"{events[0].key!r} is left out. {rejection}")
                self._atlas.delete(filter(None, [self._store.guid_of(events[0].kind, events[0].key)]))
                return [None]
            if not events:
                raise
        half = (len(events) + 1) // 2
        return [*self._save(events[:half]), *self._save(events[half:], *extra)]

    def _sweep_if_due(self) -> None:
        """After a refill, delete what it did not touch. A store that is behind cannot tell what is gone."""
        sweep, whole = self._store.recall("sweep"), self._store.recall(CAUGHT_UP)
        if not sweep or whole is None or self._store.recall(POSITION) < max(whole, sweep["after"]):
            return
        for kind in self._kinds:
            while strangers := list(self._strangers(kind, sweep["older_than"])):
                self._atlas.delete(strangers)
        self._store.note("sweep", None)
        self._store.commit()

    def _strangers(self, kind: str, older_than: int) -> Iterable[str]:
        older = {"attributeName": "catalogued", "operator": "lt", "attributeValue": str(older_than)}
        for found in self._atlas.search(_TYPES[kind], older, limit=_EVENTS_AT_ONCE):
            if self._store.guid_of(kind, found["attributes"]["qualifiedName"]) != found["guid"]:
                yield found["guid"]

    def _bookmark(self, position: int) -> dict[str, Any]:
        attributes = {"qualifiedName": self._kinds[0], "store": self._store.id, "position": position}
        return {"typeName": _BOOKMARK, "attributes": attributes}


def _entity(event: Event) -> dict[str, Any]:
    # Atlas does not search in lists.
    flat = {name: ", ".join(value) if isinstance(value, list) else value for name, value in event.attributes.items()}
    attributes = {**flat, "qualifiedName": event.key, "catalogued": _now()}
    return {"typeName": _TYPES[event.kind], "attributes": attributes}


def _now() -> int:
    return time.time_ns() // 1_000_000
