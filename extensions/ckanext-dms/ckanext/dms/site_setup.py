"""Brings CKAN's databases, accounts and search index to what the platform needs.

Reads the wanted state as JSON on standard input, and prints the changes as JSON.
"""

import contextlib
import hashlib
import json
import os
import re
import secrets
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import ckan
import ckan.plugins.toolkit as toolkit
import sqlalchemy
from ckan import model
from ckan.cli import CKANConfigLoader
from ckan.config.middleware import make_app
from ckan.lib import api_token, search
from ckanext.datastore.backend.postgres import get_write_engine
from ckanext.datastore.cli import permissions_sql
from ckanext.dms import migrations, people, quotas
from ckanext.dms.steps import Step, differing

_LACKING_GRANTS = """SELECT relname FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND NOT has_table_privilege(:reader, oid, 'SELECT')
    UNION ALL SELECT 'the schema' WHERE NOT has_schema_privilege(:reader, 'public', 'USAGE')
    UNION ALL SELECT 'new tables' WHERE NOT EXISTS (
        SELECT FROM pg_default_acl, aclexplode(defaclacl) WHERE pg_get_userbyid(grantee) = :reader)
    LIMIT 5"""


def steps(wanted: dict[str, Any]) -> Iterator[Step]:
    """Each step may rely on those before it having been taken."""
    yield from _datastore_steps()
    for name, account in wanted["sysadmins"].items():
        yield from _account_steps(name, account)
    yield from people.steps(wanted)
    yield from quotas.steps(wanted["storage_quotas"])
    yield from _index_steps()


def solr_problem() -> str | None:
    needed = "ckan-" + ".".join(ckan.__version__.split(".")[:2])
    found = json.loads(search.make_connection()._send_request("get", "schema/name"))["name"]
    if found != needed:  # CKAN itself accepts older schemas, and then fails to index
        return f"Solr has the schema {found}, but this CKAN needs {needed}.\n  Apply the solr role too."
    return None


def _once(key: str, value: str, resource: str, action: str, act: Callable[[], object]) -> Iterator[Step]:
    """Act once for each value, so that what a person later changes in CKAN itself stays changed."""
    salted = hashlib.sha256(f"{toolkit.config['SECRET_KEY']}{value}".encode()).hexdigest()

    def act_and_remember() -> None:
        act()
        model.set_system_info(f"dms.{key}", salted)

    if model.get_system_info(f"dms.{key}") != salted:
        yield Step({resource: action}, act_and_remember)


def _datastore_steps() -> Iterator[Step]:
    main, reader = (sqlalchemy.make_url(toolkit.config[key]) for key in ("sqlalchemy.url", "ckan.datastore.read_url"))
    script = permissions_sql(main.database, reader.database, main.username, main.username, reader.username)

    def grant() -> None:
        with get_write_engine().begin() as connection:
            connection.connection.cursor().execute(re.sub(r"(?m)^\\connect .*$", "", script))

    resource = "DataStore permissions"
    if first := list(_once("datastore", script, resource, "update", grant)):
        yield from first
        return
    with get_write_engine().connect() as connection:
        lacking = connection.scalars(sqlalchemy.text(_LACKING_GRANTS), {"reader": reader.username}).all()
    if lacking:
        yield Step({resource: "update"}, grant, {resource: [f"no grant on {name}" for name in lacking]})


def _account_steps(name: str, account: dict[str, Any]) -> Iterator[Step]:
    def update(**fields: Any) -> None:
        user = model.User.by_name(name) or model.User(name=name, password=secrets.token_hex(32))
        if (email := fields.get("email")) and (holder := model.User.by_email(email)) and holder is not user:
            holder.email = None  # CKAN allows an address only once
            model.Session.flush()
        for field, value in fields.items():
            setattr(user, field, value)
        user.save()

    fields = {"email": account.get("email"), "sysadmin": True, "state": "active"}
    user = model.User.by_name(name)
    resource, differences = f"sysadmin {name}", differing(user, fields) if user else []
    if differences or not user:
        yield Step({resource: "update" if user else "create"}, lambda: update(**fields), {resource: differences})
    if password := account.get("password"):
        yield from _once(f"{name}.password", password, f"password of {name}", "set", lambda: update(password=password))

    def register_token() -> None:
        token = model.ApiToken(model.User.by_name(name).id, "dmsctl")
        token.id = api_token.decode_token(account["token"])["jti"]
        if not model.ApiToken.get(token.id):
            token.save()

    yield from _once(f"{name}.token", account["token"], f"API token of {name}", "create", register_token)


def _index_steps() -> Iterator[Step]:
    datasets = model.Session.query(model.Package.id)
    if toolkit.config["ckan.search.remove_deleted_packages"]:
        datasets = datasets.filter(model.Package.state != "deleted")
    solr = search.make_connection()
    if (indexed := solr.search("*:*", rows=0).hits) == datasets.count():
        return
    in_database = {row.id for row in datasets}
    in_index = {document["id"] for document in solr.search("*:*", fl="id", rows=indexed)}

    def reindex() -> None:
        search.rebuild(package_ids=in_database - in_index)
        for gone in in_index - in_database:
            # CKAN indexes a new dataset just before it commits it, so a young entry may be in order.
            solr.delete(q=f"id:{json.dumps(gone)} AND indexed_ts:[* TO NOW-1MINUTE]")
        search.commit()

    yield Step({"search index": "rebuild"}, reindex)


def main() -> None:
    wanted = json.load(sys.stdin)
    changes: list[dict[str, str]] = []
    with contextlib.redirect_stdout(sys.stderr):
        app = make_app(CKANConfigLoader(os.environ["CKAN_INI"]).get_config())
        with app._wsgi_app.test_request_context():
            if problem := solr_problem():
                sys.exit(problem)
            for step in chain(migrations.steps(), steps(wanted)):
                changes += step.listed()
                if not wanted["check"]:
                    model.Session.commit()  # a migration waits for open transactions
                    step.act()
                    model.Session.commit()
                elif "database ckan" in step.changes:
                    break  # the other steps read tables that are not there yet
            if not wanted["check"]:
                migrations.note_as_done()
    print(json.dumps(changes))


if __name__ == "__main__":
    main()
