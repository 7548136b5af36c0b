"""The migrations of CKAN's tables and of its plugins'."""

import hashlib
import sys
from collections.abc import Iterator
from functools import partial

import ckan.plugins.toolkit as toolkit
import sqlalchemy
from ckan import model
from ckan.cli import db
from ckanext.dms.steps import Step

_NOTE = "dms.migrated"


def steps() -> Iterator[Step]:
    """Asking Alembic takes the process's database engine away, so a CKAN that serves must not."""
    if not db.current_revision("").endswith("(head)"):
        yield Step({"database ckan": "migrate"}, partial(db._run_migrations, ""))
    for plugin in sorted(db._get_pending_plugins()):
        yield Step({f"tables of plugin {plugin}": "migrate"}, partial(db._run_migrations, plugin))


def note_as_done() -> None:
    model.set_system_info(_NOTE, _state())


def are_done() -> bool:
    return bool(model.get_system_info(_NOTE) == _state())


def _state() -> str:
    names = sqlalchemy.inspect(model.Session.connection()).get_table_names()
    tables = (sqlalchemy.table(name) for name in sorted(names) if name.endswith("alembic_version"))
    revisions = [
        sorted(map(tuple, model.Session.execute(sqlalchemy.select("*").select_from(table)))) for table in tables
    ]
    return hashlib.sha256(repr([sys.prefix, toolkit.config["ckan.plugins"], revisions]).encode()).hexdigest()
