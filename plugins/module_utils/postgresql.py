"""Making a database in the PostgreSQL on this host."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .clients import psql

DROP = 'DROP DATABASE IF EXISTS :"name" WITH (FORCE)'


@contextmanager
def filling(name: str, owner: str) -> Iterator[str]:
    """Yield the name of an empty database. It gets its own name last, so that half of one is never in use."""
    psql(f'{DROP}; CREATE DATABASE :"name"', name=(draft := f"{name}_unfinished"))
    hand_over(draft, owner)
    yield draft
    psql('ALTER DATABASE :"draft" RENAME TO :"name"', draft=draft, name=name)


def hand_over(name: str, owner: str) -> None:
    # Before PostgreSQL 15, a database's owner does not own its public schema. Both change together.
    handover = 'BEGIN; ALTER SCHEMA public OWNER TO :"owner"; ALTER DATABASE :"name" OWNER TO :"owner"; COMMIT'
    psql(handover, name, name=name, owner=owner)
