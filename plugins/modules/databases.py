"""Roles and databases in the PostgreSQL on this host."""

from __future__ import annotations

import json
from pathlib import Path

from ..module_utils.clients import postgresql_runs, psql
from ..module_utils.host import Host, execute
from ..module_utils.ledger import Ledger
from ..module_utils.postgresql import filling, hand_over
from ..module_utils.unseen import first_contact, is_still_to_make

DOCUMENTATION = """
module: databases
short_description: Create PostgreSQL roles and databases
description: A role with no password signs in on the local socket, as its system account.
options:
  service: {description: The service that the databases go with when it is pruned., required: true}
  passwords: {description: SCRAM verifiers by role., type: dict}
  roles: {description: Role names., type: list, elements: str, required: true}
  databases: {description: Owners by database., type: dict, required: true}
  schemas: {description: "By database: an SQL file that fills it, once.", type: dict}
  withheld: {description: "By database: a pattern for built-in functions that nobody may call.", type: dict}
"""

_ARGUMENTS = {
    "service": {"required": True},
    "passwords": {"type": "dict", "default": {}, "no_log": True},
    "roles": {"type": "list", "elements": "str", "required": True},
    "databases": {"type": "dict", "required": True},
    "schemas": {"type": "dict", "default": {}},
    "withheld": {"type": "dict", "default": {}},
}
_ATTRIBUTES = {
    "LOGIN": "NOT rolcanlogin",
    "NOSUPERUSER": "rolsuper",
    "NOCREATEDB": "rolcreatedb",
    "NOCREATEROLE": "rolcreaterole",
    "NOREPLICATION": "rolreplication",
    "NOBYPASSRLS": "rolbypassrls",
}
"""What each role must be, and how to tell that it is not."""
_LACKING = ", ".join(f"CASE WHEN {test} THEN '{word}' END" for word, test in _ATTRIBUTES.items())
_LISTING = f"""SELECT json_build_array(
    (SELECT json_object_agg(rolname, rolpassword) FROM pg_authid),
    (SELECT json_object_agg(rolname, concat_ws(' ', {_LACKING})) FROM pg_authid),
    (SELECT json_object_agg(datname, pg_get_userbyid(datdba)) FROM pg_database))"""

_REVOCATIONS = """SELECT format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC;', oid::regprocedure) FROM pg_proc
    WHERE pronamespace = 'pg_catalog'::regnamespace AND proname ~ :'pattern'
    AND has_function_privilege('public', oid, 'EXECUTE')"""


def converge(host: Host) -> None:
    is_new = is_still_to_make(host, "postgresql", "postgresql") and not postgresql_runs()
    with first_contact(host, f"{host.params['service']}'s databases"):
        roles, lacking, owners = ({}, {}, {}) if is_new else json.loads(psql(_LISTING))
    for role in host.params["roles"]:
        if role not in roles and host.change(f"database role {role}", "create"):
            psql('CREATE ROLE :"role" LOGIN', role=role)
        elif lacking.get(role) and host.change(f"database role {role}", "update", [f"it lacks {lacking[role]}"]):
            psql(f'ALTER ROLE :"role" {lacking[role]}', role=role)
    for role, verifier in host.params["passwords"].items():
        if roles.get(role) != verifier and host.change(f"password of database role {role}", "set"):
            psql(f"ALTER ROLE :\"role\" PASSWORD '{verifier}'", role=role)  # a variable would be in the process list
    for name, owner in host.params["databases"].items():
        if not host.check:
            Ledger(host.params["service"]).note("database", name)
        if name not in owners:
            if host.change(f"database {name}", "create"):
                _create(name, owner, host.params["schemas"].get(name))
        elif owners[name] != owner and host.change(
            f"database {name}", "update", [f"owner is {owners[name]}, not {owner}"]
        ):
            hand_over(name, owner)

    for name, pattern in host.params["withheld"].items():
        still_to_make = host.check and name not in owners
        revocations = "" if still_to_make else psql(_REVOCATIONS, name, pattern=pattern)
        if (revocations or still_to_make) and host.change(f"functions of database {name}", "withhold"):
            psql(revocations, name)


def _create(name: str, owner: str, schema: str | None) -> None:
    with filling(name, owner) as draft:  # a schema may drop tables, so it must never meet a database that is in use
        if schema:
            psql(f'SET ROLE :"owner"; {Path(schema).read_text()}', draft, owner=owner)


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
