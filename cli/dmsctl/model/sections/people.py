"""Organizations and users."""

from typing import Annotated

from dmsctl.model.names import Mailbox, Title
from dmsctl.model.sections.section import Section
from dmsctl.model.values import Flag, MayBeEmpty, Quota, Storage, one_of

ROLES = ("member", "editor", "admin")
"""Each may do more than the one before."""

Role = Annotated[str, one_of(ROLES, "role")]


class Organization(Section):
    title: Title | None = None
    """What pages show, in up to 100 characters. Default: its name"""
    quota: Storage | None = None
    """What its files in CKAN may take. Default: `ckan.organization_quota`"""


class User(Section):
    name: Title | None = None
    """What pages show, in up to 100 characters. Default: NAME"""
    email: Mailbox | None = None
    """In ASCII, and not another user's. CKAN leaves it out if a local account has it."""
    admin: Flag = False
    """An admin of every service."""
    disabled: Flag = False
    """Ends their access, and keeps their data."""
    quota: Quota | None = None
    """The size of their HDFS home. Default: `hdfs.home_quota`"""
    organizations: Annotated[dict[str, Role], MayBeEmpty] = {}
    """Their role in each organization. Default: `member` of the project"""
