"""The `backup` section."""

from typing import Annotated

from dmsctl.model.places import Endpoint, HostKeys, Region
from dmsctl.model.repository import RepositoryPlace
from dmsctl.model.sections.section import Section
from dmsctl.model.values import DAY, Flag, Line, Period, number_between


class Backup(Section):
    repository: RepositoryPlace
    """S3, Swift, SFTP or REST in restic's notation, or a folder on the controller."""
    every: Period = DAY
    """How often the hosts back up. After twice that, a backup is stale."""
    keep: Annotated[int, number_between(1, 10_000)] = 14
    """How many whole backups stay."""
    append_only: Flag = False
    """The login may not delete, so only `backup --expire` does."""
    region: Region | None = None
    """For S3 and Swift."""
    auth_url: Endpoint | None = None
    """Keystone's address. Default: required for Swift"""
    ca: Line | None = None
    """A PEM file with which to trust the server. Default: the system's CAs"""
    host_key: HostKeys = []
    """The server's SSH public keys. Default: required for SFTP"""
