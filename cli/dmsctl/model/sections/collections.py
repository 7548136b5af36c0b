"""Collections, and the webhooks that tell of changes to data."""

from typing import Annotated

from pydantic import Field

from dmsctl.model.names import HdfsFolder
from dmsctl.model.sections.section import ITS_DEFAULTS, Section
from dmsctl.model.values import (
    DAY,
    Flag,
    Line,
    Lines,
    Listed,
    Period,
    Quota,
    Replication,
    WebhookUrl,
    number_between,
    one_of,
)

EVENTS = [
    f"{kind}.{action}" for kind in ("collection", "file", "dataset") for action in ("created", "changed", "deleted")
]


class Snapshots(Section):
    every: Period = DAY
    """How often one is taken."""
    keep: Annotated[int, number_between(1, 10_000)] = 30
    """How many stay."""


class Check(Section):
    every: Period = 30 * DAY
    """How often all of it is read back."""


class Collection(Section):
    path: HdfsFolder | None = None
    r"""Not inside another collection, `/user`, `/tmp` or `/system`, and with none of `* ? [ ] { } : , @ \`.
    Default: /data/NAME"""
    read: Lines = []
    """The organizations and users who may read. It needs `keycloak`. Default: nobody"""
    write: Lines = []
    """The organizations and users who may write, and read too. It needs `keycloak`. Default: nobody"""
    replication: Replication | None = None
    """Copies of each file. Default: what the writer chose"""
    quota: Quota | None = None
    """The size of its files, each counted once at its replication."""
    snapshots: Snapshots | None = None
    """Snapshots of the folder. Without this, none are taken."""
    check: Check = ITS_DEFAULTS
    """The check of its files' integrity."""
    backup: Flag = True
    """Whether its files are in [backups](backup.md)."""


class Webhook(Section):
    url: WebhookUrl
    """The https:// address to call."""
    events: Annotated[list[Annotated[str, one_of(EVENTS, "event")]], Listed, Field(min_length=1)] = EVENTS
    """The events that it gets. Default: all"""
    collections: Annotated[Lines, Field(min_length=1)] = []
    """The collections whose events it gets. Datasets' events do not depend on it. Default: all"""
    ca: Line | None = None
    """A PEM file in the folder, with the CA that signed the receiver's certificate. Default: the host's CAs"""
