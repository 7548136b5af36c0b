"""The people and organizations of the file, as each service needs them.

They stay out of the inventory, since Ansible goes through that for every task on every host.
"""

from collections.abc import Mapping
from typing import Any

from dmsctl.model.sections.people import User
from dmsctl.model.topology import Topology
from dmsctl.secrets.keytab import service_password
from dmsctl.secrets.service_keys import SEED, ServiceKeys

ADMINS = "supergroup"
LOCKED_OUT = "dms-disabled"
VERIFIER = "dms-verify"
"""The account with no rights that `verify` signs in with."""

FEDERATION = "dms-people-in-openldap"
"""The ID of the directory in Keycloak, which wants 22 characters. A person's subject is made of it and their name."""
SUBJECT_PREFIX = f"f:{FEDERATION}:"


def password_name(user: str) -> str:
    return f"users/{user}/password"


def first_password(values: Mapping[str, str], user: str) -> str:
    """Derived and not drawn, so that it can be told from one that the operator set."""
    return service_password(ServiceKeys.of(values[SEED]).first_seed, f"first password of {user}")[:24]


def organizations(topology: Topology) -> dict[str, str | None]:
    """Return the titles by name."""
    platform = topology.platform
    has_project = platform.users or platform.institution or "project" in platform.model_fields_set
    listed = {name: organization.title for name, organization in platform.organizations.items()}
    return {platform.project: None, **listed} if has_project else listed


def quota_of(topology: Topology, organization: str) -> int | None:
    listed = topology.platform.organizations.get(organization)
    return (listed and listed.quota) or topology.platform.ckan.organization_quota


def storage_quotas(topology: Topology) -> dict[str, Any]:
    """The usual one also holds for organizations that were made in CKAN itself."""
    own = {name: entry.quota for name, entry in topology.platform.organizations.items() if entry.quota}
    return {"usual": topology.platform.ckan.organization_quota, "own": own}


def _active(topology: Topology) -> dict[str, User]:
    return {name: user for name, user in topology.platform.users.items() if not user.disabled}


def disabled(topology: Topology) -> list[str]:
    return [name for name, user in topology.platform.users.items() if user.disabled]


def accounts(topology: Topology) -> dict[str, dict[str, Any]]:
    """Return those who may sign in. A service closes every other account that it was once given."""
    if "keycloak" not in topology.services:
        return {}
    found: dict[str, dict[str, Any]] = {VERIFIER: {"name": VERIFIER, "email": None, "admin": False, "roles": {}}}
    for name, user in _active(topology).items():
        roles = {topology.platform.project: "member", **user.organizations}
        found[name] = {"name": user.name or name, "email": user.email, "admin": user.admin, "roles": roles}
    return found


def groups(topology: Topology) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {name: [] for name in (ADMINS, *organizations(topology))}
    for name, account in accounts(topology).items():
        for group in (*account["roles"], *([ADMINS] if account["admin"] else [])):
            members[group].append(name)
    return members


def home_quotas(topology: Topology) -> dict[str, int]:
    """HDFS counts every copy of a block, and people do not."""
    usual = topology.platform.hdfs.home_quota
    return {name: (user.quota or usual) * topology.replication for name, user in _active(topology).items()}


def passwords(topology: Topology, values: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    def of(name: str) -> dict[str, Any]:
        # In a check run, the secrets may be still to be made.
        first = first_password(values, name) if SEED in values else ""
        password = values.get(password_name(name), first)
        return {"password": password, "chosen": password != first}

    return {name: of(name) for name in _active(topology)}
