"""CKAN's tables, accounts and search index. The work is done by ckanext.dms.site_setup, inside CKAN."""

from __future__ import annotations

import grp
import json
import socket
from contextlib import suppress
from pathlib import Path

from ..module_utils.host import Host, Unseen, execute
from ..module_utils.process import Refusal, run
from ..module_utils.unseen import is_still_to_make

DOCUMENTATION = """
module: ckan_site
short_description: Migrate CKAN's databases, and converge its accounts, organizations and search index
description: Secrets reach CKAN on standard input.
options:
  python: {description: The release's interpreter., required: true}
  environment: {description: The variables that CKAN runs with., type: dict, required: true}
  sysadmins: {description: "By name: token, and optionally email and password.", type: dict, required: true}
  people: {description: The view lookup's accounts and organizations and storage_quotas., required: true}
  subject_prefix: {description: What Keycloak puts before their names., required: true}
"""

_COMPARER, _STARTED_WITH = "/run/ckan/comparer/socket", "/run/dms-started-ckan-web"
_ARGUMENTS = {
    "python": {"required": True},
    "environment": {"type": "dict", "required": True},
    "sysadmins": {"type": "dict", "required": True, "no_log": True},
    "people": {"required": True, "no_log": True},
    "subject_prefix": {"required": True},
}
_SUBJECT = "CKAN's accounts and search index"


def converge(host: Host) -> None:
    if host.check and not Path(host.params["python"]).exists():
        if not is_still_to_make(host, "ckan", "ckan-web"):
            raise Unseen(_SUBJECT, "Its release is still to be installed, and may bring migrations.")
        host.change("database ckan", "migrate")
        return
    given = {key: host.params[key] for key in ("python", "sysadmins", "subject_prefix")}
    wanted = json.dumps({"check": host.check, **given, **json.loads(host.params["people"])})
    if (changes := _as_the_running_one_sees(wanted)) is not None and (host.check or not changes):
        host.changes += changes
        return
    done = run(
        *(host.params["python"], "-m", "ckanext.dms.site_setup"),
        stdin=wanted,
        env=host.params["environment"],
        user="ckan",
        group="ckan",
        extra_groups=[group.gr_gid for group in grp.getgrall() if "ckan" in group.gr_mem],
        check=False,
    )
    if not done.returncode:
        host.changes += json.loads(done.stdout)
        return
    causes = [line for line in done.stderr.strip().splitlines() if not line.startswith(("   ", "  File "))]
    log = "\n".join(f"    {line}" for line in causes[-10:])
    if not host.check:
        raise Refusal(f"CKAN could not be set up:\n{log}")
    raise Unseen(_SUBJECT, f"CKAN does not load as it is now:\n{log}")


def _as_the_running_one_sees(wanted: str) -> list[dict[str, str]] | None:
    """Return None unless CKAN runs with the settings that are on disk, and can tell."""
    if run("sha256sum", "--check", "--status", _STARTED_WITH, check=False).returncode:
        return None
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as comparer:
        comparer.settimeout(60)
        comparer.connect(_COMPARER)
        comparer.sendall(wanted.encode())
        comparer.shutdown(socket.SHUT_WR)
        changes: list[dict[str, str]] | None = json.load(comparer.makefile("rb"))
        return changes
    return None


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
