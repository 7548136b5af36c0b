"""Stores in PostgreSQL. A dump also opens in the newer PostgreSQL of another system."""

from __future__ import annotations

import json
import subprocess

from ..clients import psql
from ..postgresql import DROP, filling
from ..process import Refusal
from .catalog import Record, Saving
from .restic import Repository
from .store import Store

# With none of restic's variables, which the account could read.
AS_POSTGRES = ("env", "-i", "PATH=/usr/bin", "setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups")

_ROLES = """SELECT json_build_object('owner', pg_get_userbyid(datdba), 'roles', ARRAY(
    SELECT DISTINCT pg_get_userbyid(refobjid) FROM pg_shdepend
    WHERE dbid = pg_database.oid AND refclassid = 'pg_authid'::regclass))
    FROM pg_database WHERE datname = current_database()"""
_SIZES = """SELECT json_object_agg(datname, pg_database_size(oid)) FROM pg_database WHERE NOT datistemplate"""


def save(saving: Saving, store: Store) -> None:
    for name in store.databases:
        dump(saving, name)


def dump(saving: Saving, name: str, *options: str) -> None:
    saving.record.setdefault("databases", {})[name] = json.loads(psql(_ROLES, name))
    # Not compressed, or restic would find nothing that it has already.
    saving.output(name, *AS_POSTGRES, "pg_dump", "--format=custom", "--compress=0", *options, name)


def others_than(ours: set[str]) -> dict[str, int]:
    return {name: size for name, size in json.loads(psql(_SIZES)).items() if name not in {*ours, "postgres"}}


def restore(repository: Repository, record: Record, store: Store) -> None:
    for name, needs in record["databases"].items():
        for role in {needs["owner"], *needs["roles"]}:
            if not psql("SELECT 1 FROM pg_roles WHERE rolname = :'role'", role=role).strip():
                psql('CREATE ROLE :"role" LOGIN', role=role)  # the service's role sets its password
        with filling(name, needs["owner"]) as draft:
            with repository.reading(record["pieces"][name]["id"], name) as saved:
                # Not in one transaction, which has no room for the locks on thousands of tables.
                unhurried = f"--dbname=dbname={draft} options=-csynchronous_commit=off"
                load = [*AS_POSTGRES, "pg_restore", "--exit-on-error", unhurried]
                if (done := subprocess.run(load, stdin=saved, capture_output=True, cwd="/")).returncode:
                    reason = done.stderr.decode(errors="replace").partition("\n")[0]  # the rest may quote rows
                    raise Refusal(f"The database {name} does not load: {reason}")
            psql(DROP, name=name)
