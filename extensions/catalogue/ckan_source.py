"""CKAN's datasets, from the rows that each transaction wrote.

CKAN's activity stream would miss a purge and a renamed organization, and it does not list in the order of commits.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import psycopg2
import psycopg2.extras

from ...plugins.module_utils.process import Refusal
from . import audiences
from .store import Attributes, Store

_PAUSE = 1  # seconds
_ROOT = "dataset"
# CKAN takes texts of any length, and Atlas would retry for a day what Solr refuses.
_DATASETS = """
SELECT p.id, p.name, p.private,
    left(p.title, 1000) AS title, left(p.notes, 10000) AS description, left(p.license_id, 200) AS licence,
    g.name AS organization, floor(extract(epoch FROM p.metadata_modified) * 1000)::bigint AS modified,
    ARRAY(SELECT t.name FROM package_tag pt JOIN tag t ON t.id = pt.tag_id
        WHERE pt.package_id = p.id AND pt.state = 'active' ORDER BY 1) AS keywords,
    ARRAY(SELECT left(r.name, 500) FROM resource r
        WHERE r.package_id = p.id AND r.state = 'active' AND r.name != '' ORDER BY r.position) AS resources
FROM package p LEFT JOIN "group" g ON g.id = p.owner_org
WHERE p.state = 'active' AND (%(id)s IS NULL OR p.id = %(id)s)
"""
_WRITTEN = """
SELECT p.id FROM package p LEFT JOIN "group" g ON g.id = p.owner_org
WHERE least(age(p.xmin), age(g.xmin)) <= age(pg_snapshot_xmin(%s::pg_snapshot)::xid)
"""


class CkanSource:
    kinds = ("dataset",)

    def __init__(self, store: Store, settings: dict[str, Any]) -> None:
        self._store, self._settings = store, settings

    def follow(self, working: Callable[[], None]) -> None:
        try:
            with closing(psycopg2.connect(self._settings["database"])) as self._database:
                self._database.set_session("REPEATABLE READ", readonly=True)
                seen = None
                while True:
                    with self._database:
                        if (snapshot := self._column("SELECT pg_current_snapshot()::text")[0]) != seen:
                            self._catch_up(seen)
                    seen = snapshot
                    working()
                    time.sleep(_PAUSE)
        except psycopg2.Error as error:
            raise Refusal(f"CKAN's database: {error}".strip()) from None

    def _catch_up(self, seen: str | None) -> None:
        for dataset in self._column(_WRITTEN, seen) if seen else ():
            self._store.replace("dataset", f"{_ROOT}/{dataset}", self._datasets(dataset))
        # A purged dataset leaves no row to be seen.
        if not seen or self._column("SELECT count(*) FROM package WHERE state = 'active'") != [
            self._store.count("dataset")
        ]:
            self._store.replace("dataset", _ROOT, self._datasets(None))
        self._store.commit_caught_up()

    def _column(self, query: str, *values: object) -> list[Any]:
        with self._database.cursor() as cursor:
            cursor.execute(query, values)
            return [value for (value,) in cursor]

    def _datasets(self, only: str | None) -> Iterator[tuple[str, Attributes]]:
        with self._database.cursor("in_pages", psycopg2.extras.RealDictCursor) as cursor:
            cursor.execute(_DATASETS, {"id": only})
            for row in cursor:
                members = audiences.of_organization(row["organization"]) if row["organization"] else audiences.ADMINS
                url = f"{self._settings['url']}/dataset/{row['name']}"
                audience = members if row["private"] else audiences.EVERYBODY
                yield f"{_ROOT}/{row.pop('id')}", {**row, "url": url, "audience": audience}
