"""Clusters, sources, standing transfers and streams."""

from typing import Annotated

from dmsctl.model.places import Endpoint, HostKeys, Region, ServerName, SourceUrl, TransferSource, TransferTarget
from dmsctl.model.sections.section import Section
from dmsctl.model.values import (
    GB,
    MB,
    MINUTE,
    Line,
    Lines,
    Port,
    ShortPeriod,
    matching,
    number_between,
    one_of,
    size_between,
)


class SshServer(Section):
    host: ServerName
    """The login node, or the jump host."""
    port: Port = 22
    """Its SSH port."""
    host_key: HostKeys = []
    """Its public key, or one for each node behind the name. `ssh-keyscan`'s lines will do. Default: required, but for
    a lab's own host"""


class Cluster(SshServer):
    jump: SshServer | None = None
    """A jump host in front of the login node."""
    channels: Annotated[int, number_between(1, 32)] = 4
    """The SSH connections of a large transfer."""


class Source(Section):
    url: SourceUrl
    """An `https://`, `http://`, `ftp://`, `sftp://` or `s3://` address."""
    read: Lines = []
    """The organizations and users who may use it. Default: everybody"""
    login: Annotated[str, one_of(("password", "key", "token"), "kind of login")] | None = None
    """A password, an SSH key with no passphrase, or a bearer token. Set it as the secret `sources/NAME/LOGIN`. S3's
    secret key is the password. Default: `password` if there is a `user`"""
    user: Line | None = None
    """The user, or an S3 access key's ID. With no login here, each person's own is used."""
    endpoint: Endpoint | None = None
    """For S3: the server's address. Default: AWS"""
    region: Region | None = None
    """For S3. Default: the bucket's; with an `endpoint`, us-east-1"""
    ca: Line | None = None
    """A PEM file in the folder, with the CA that signed its certificate. Default: the host's CAs"""
    host_key: HostKeys = []
    """The server's SSH public keys. `ssh-keyscan`'s lines will do. Default: required for SFTP"""


class Transfer(Section):
    source: TransferSource
    """As for `dms-transfer copy`, but not local."""
    target: TransferTarget
    """As for `dms-transfer copy`, but not local."""
    user: Line
    """Whose rights and stored logins it has."""
    every: ShortPeriod = 30
    """How often it looks for files."""
    settle: ShortPeriod = 30
    """How long a file on a cluster or a server must stand still."""


class Stream(Section):
    collection: Line
    """Its files go in the folder NAME there."""
    user: Line
    """One of `users` who may write there."""
    every: ShortPeriod = 10 * MINUTE
    """The longest that a message waits for its file."""
    size: Annotated[int, size_between(MB, GB)] = 128 * MB
    """The size at which a file is written sooner."""
    extension: Annotated[str, matching("[a-z0-9]{1,10}", "a file name's ending", "Write it like csv.")] = "jsonl"
    """The ending of the files' names."""
