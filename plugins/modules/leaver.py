"""What a person has left on this host."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from urllib.parse import quote

from ..module_utils import vault_keys
from ..module_utils.collection import OWNER
from ..module_utils.directory import RECORD, Directory, differences, person, person_dn
from ..module_utils.host import Host, execute
from ..module_utils.leavers_files import walk
from ..module_utils.paths import DATA_ROOT
from ..module_utils.process import Refusal, run, stop_with_the_caller
from ..module_utils.vault import Vault
from ..module_utils.webhdfs import FileSystem, is_folder

DOCUMENTATION = """
module: leaver
short_description: Hand over or erase what a person has left in this host's services
description: It can be run again. The account keeps its name, so that nobody else gets it.
options:
  name: {description: The person., required: true}
  heir: {description: Who gets their files and datasets. With none they are erased.}
  parts: {description: The host's. C(accounts) only checks the names., type: list, elements: str, required: true}
  namenodes: {description: Their HTTPS addresses., type: list, elements: str}
  principal: {description: This host's HDFS principal.}
  subject_prefix: {description: What Keycloak puts before a name., required: true}
  may_be_open: {description: Only check that the account exists., type: bool}
"""

_ARGUMENTS = {
    **{name: {"required": True} for name in ("name", "subject_prefix")},
    **{name: {} for name in ("heir", "principal")},
    "parts": {"type": "list", "elements": "str", "required": True},
    "namenodes": {"type": "list", "elements": "str"},
    "may_be_open": {"type": "bool", "default": False},
}
_DIRECTORY = "ldapi://%2Frun%2Fopenldap%2Fldapi"


def _require_accounts(host: Host, name: str, heir: str | None) -> None:
    entries = Directory(_DIRECTORY).entries()
    if not (entry := entries.get(person_dn(name))):
        raise Refusal(f"The platform has never had an account named {name}.", exit_code=2)
    if entry["dmsEnabled"] == ["TRUE"] and not host.params["may_be_open"]:
        setting = f"institution.people.{name}" if RECORD in entry else f"users.{name}"
        raise Refusal(f"{name}'s account is open.\n  Set {setting}.disabled to true, and apply.", exit_code=2)
    if heir and entries.get(person_dn(heir), {}).get("dmsEnabled") != ["TRUE"]:
        raise Refusal(f"There is no open account named {heir}.", exit_code=2)


def _directory(host: Host, name: str, heir: str | None) -> None:
    directory = Directory(_DIRECTORY)
    entry, blank = directory.entries()[person_dn(name)], person(name, name, None)
    for record in map(json.loads, entry.get(RECORD, [])):
        blank[RECORD] = [json.dumps({**record, "full_name": "", "email": None, "groups": []})]
    if not heir and (due := differences(entry, blank)) and host.change("name and address in the directory", "delete"):
        directory.write(person_dn(name), due, exists=True)


def _hdfs(host: Host, name: str, heir: str | None) -> None:
    files, home = FileSystem(host.params["namenodes"], host.params["principal"]), f"/user/{name}"
    target = f"/user/{heir}/from-{name}"
    if home in dict(files.children("/user")):
        summary = files("GET", home, "GETCONTENTSUMMARY")["ContentSummary"]
        resource = f"hdfs:{home}, with {summary['fileCount']:,} files of {summary['length']:,} bytes"
        if not heir and host.change(resource, "delete"):
            files("DELETE", home, "DELETE", recursive="true")
        elif heir and host.change(f"{resource}, as {target}", "hand over"):
            files("PUT", home, "SETQUOTA", storagespacequota=-1)
            files("PUT", home, "RENAME", destination=target, renameoptions="NONE")
    # What is in a collection is the project's. It gets another owner, since an owner can change its rules.
    found = 0
    for path, status in walk(files, "/"):
        if status["owner"] == name and not f"{path}/".startswith(f"{home}/"):
            found += not (is_folder(status) or f"{path}/".startswith(f"{target}/"))
            if not host.check:
                files("PUT", path, "SETOWNER", owner=heir or OWNER)
    if found:
        host.change(f"{found:,} files elsewhere in HDFS, to {heir or OWNER}", "hand over")


def _ckan(host: Host, name: str, heir: str | None) -> None:
    options = [*([f"--heir={heir}"] if heir else []), *(["--check"] if host.check else [])]
    done = run("ckan", "dms-leaver", "settle", *options, host.params["subject_prefix"], name)
    host.changes += json.loads(done.stdout.splitlines()[-1])


def _vault(host: Host, name: str, heir: str | None) -> None:
    """They are the person's own, so nobody inherits them."""
    vault, folders = Vault(vault_keys.read().root_token), [f"{name}/"]
    while folders:
        folder = folders.pop()
        for key in vault("GET", f"credentials/metadata/{quote(folder)}?list=true").get("data", {}).get("keys", []):
            if key.endswith("/"):
                folders.append(folder + key)
            elif host.change(f"stored login for {(folder + key).partition('/')[2]}", "delete"):
                vault("DELETE", f"credentials/metadata/{quote(folder + key)}")


def _transfers(host: Host, name: str, heir: str | None) -> None:
    with closing(sqlite3.connect(DATA_ROOT / "transfers/transfers.db", timeout=60, isolation_level=None)) as store:
        [(count,)] = store.execute("SELECT count(*) FROM transfers WHERE user = ?", (name,))
        if count and not heir and host.change(f"the record of {count:,} transfers", "delete"):
            store.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            for table in ("transfers", "refusals"):
                store.execute(f"DELETE FROM {table} WHERE user = ?", (name,))


_PARTS: dict[str, Callable[[Host, str, str | None], None]] = {
    "accounts": _require_accounts,
    "hdfs-cluster": _hdfs,
    "ckan": _ckan,
    "vault": _vault,
    "transfers": _transfers,
    "openldap": _directory,
}


def settle(host: Host) -> None:
    stop_with_the_caller()
    for part, act in _PARTS.items():
        if part in host.params["parts"]:
            act(host, host.params["name"], host.params["heir"] or None)


if __name__ == "__main__":
    execute(settle, _ARGUMENTS)
