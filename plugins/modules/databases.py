"""Roles and databases in the PostgreSQL on this host."""

from __future__ import annotations

import json
from pathlib import Path

from ..module_utils.host import Host, execute, run

DOCUMENTATION = """
module: databases
short_description: Create PostgreSQL roles and databases
description: Roles have no passwords; they sign in on the local socket as their system account.
options:
  roles: {description: Role names., type: list, elements: str, required: true}
  databases: {description: Owners by database., type: dict, required: true}
  withheld: {description: "By database: a pattern for built-in functions that nobody may call.", type: dict}
"""

_ARGUMENTS = {
    "roles": {"type": "list", "elements": "str", "required": True},
    "databases": {"type": "dict", "required": True},
    "withheld": {"type": "dict", "default": {}},
}
_LISTING = """SELECT json_build_array(
    (SELECT json_agg(rolname) FROM pg_roles),
    (SELECT json_object_agg(datname, pg_get_userbyid(datdba)) FROM pg_database))"""

_REVOCATIONS = """SELECT format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC;', oid::regprocedure) FROM pg_proc
    WHERE pronamespace = 'pg_catalog'::regnamespace AND proname ~ :'pattern'
    AND has_function_privilege('public', oid, 'EXECUTE')"""


def converge(host: Host) -> None:
    not_started = host.check and not Path("/run/postgresql/.s.PGSQL.5432").exists()
    roles, owners = ([], {}) if not_started else json.loads(_psql(_LISTING))
    for role in host.params["roles"]:
        if role not in roles and host.change(f"database role {role}", "create"):
            _psql('CREATE ROLE :"role" LOGIN', role=role)
    for name, owner in host.params["databases"].items():
        if owners.get(name) != owner and host.change(f"database {name}", "update" if name in owners else "create"):
            if name not in owners:
                _psql('CREATE DATABASE :"name"', name=name)
            # Before PostgreSQL 15, a database's owner does not own its public schema. Both change together.
            handover = 'BEGIN; ALTER SCHEMA public OWNER TO :"owner"; ALTER DATABASE :"name" OWNER TO :"owner"; COMMIT'
            _psql(handover, name, name=name, owner=owner)

    for name, pattern in host.params["withheld"].items():
        still_to_make = host.check and name not in owners
        revocations = "" if still_to_make else _psql(_REVOCATIONS, name, pattern=pattern)
        if (revocations or still_to_make) and host.change(f"functions of database {name}", "withhold"):
            _psql(revocations, name)


def _psql(script: str, database: str = "postgres", /, **variables: str) -> str:
    settings = [f"--set={name}={value}" for name, value in {"ON_ERROR_STOP": "1", **variables}.items()]
    options = ("--no-psqlrc", "--no-align", "--tuples-only", f"--dbname={database}")
    return run("psql", *options, *settings, stdin=f"{script};", user="postgres").stdout


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
