"""The built-in accounts in the database of the Ranger on this host."""

from __future__ import annotations

import json

from ..module_utils.clients import postgresql_runs, psql
from ..module_utils.host import Host, execute

DOCUMENTATION = """
module: ranger_passwords
short_description: Set the passwords of Ranger's built-in accounts
description: It writes to the database, so that Ranger never runs with the passwords that its schema brings.
options:
  hashes: {description: By login., type: dict, required: true}
"""


def converge(host: Host) -> None:
    is_made = not host.check or (postgresql_runs() and psql("SELECT 1 FROM pg_database WHERE datname = 'ranger'"))
    found = (
        json.loads(psql("SELECT json_object_agg(login_id, password) FROM x_portal_user", "ranger")) if is_made else {}
    )
    for login, hashed in host.params["hashes"].items():
        if found.get(login) != hashed and host.change(f"password of Ranger's {login}", "set"):
            psql(f"UPDATE x_portal_user SET password = '{hashed}' WHERE login_id = :'login'", "ranger", login=login)


if __name__ == "__main__":
    execute(converge, {"hashes": {"type": "dict", "required": True, "no_log": True}})
