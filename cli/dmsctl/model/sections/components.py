"""The software that the platform runs: each component's release, its site, and its own keys."""

from typing import Annotated

from pydantic import Field

from dmsctl.model.kind import Kind
from dmsctl.model.sections.section import Section
from dmsctl.model.settings import CkanSettings, HadoopSettings
from dmsctl.model.values import (
    DAY,
    GB,
    MB,
    DomainName,
    Email,
    Line,
    Lines,
    Listed,
    Networks,
    Period,
    Quota,
    Replication,
    Storage,
    Version,
    matching,
    one_of,
    size_between,
)

LAB_ATLAS = "2.1.0"
LAB_NIFI = "2.3.0"

_Realm = Annotated[str, matching(r"[A-Z0-9][A-Z0-9.-]*", "a realm", "Write it in capitals, like EXAMPLE.ORG.")]
_Plugin = Annotated[str, matching(r"[A-Za-z0-9_.-]+", "a plugin's name", "List them like [a, b].")]
_Image = Annotated[
    str,
    matching(
        r"[a-z0-9][a-z0-9.-]*(:[0-9]+(?=/))?(/[a-z0-9._-]+)*(:\w[\w.-]*|(:\w[\w.-]*)?@sha256:[0-9a-f]{64})",
        "an image with a tag or a digest",
        "Write it like gethue/hue:4.12.0.",
    ),
]


def series(prefix: str, name: str) -> Kind:
    pattern = prefix.replace(".", r"\.") + r"(\.[0-9]+)+"
    return matching(pattern, f"a {name} {prefix} release", f"The roles are written for {prefix}.x; give all its parts.")


class Archive(Section):
    url: Line
    """A URL, or a path from the folder."""
    sha256: Annotated[str, matching("[0-9a-fA-F]{64}", "a SHA-256 digest", "Take it from sha256sum.")]
    """That file's digest."""


class Component(Section):
    version: Version
    """Another release of the same series. Default: see [Components](components.md)"""
    archive: Archive | None = None
    """A file to use in place of the default source."""


class Acme(Section):
    email: Email
    """The address of your account at the CA."""
    directory: Annotated[str, matching(r"https://\S+", "an https:// URL", "Take it from your CA.")] | None = None
    """Another ACME server. Default: Let's Encrypt"""
    ca: Line | None = None
    """A PEM file with which to trust that server."""


class Website(Component):
    hostname: DomainName | None = None
    """The public name. Its DNS record is yours to make. Default: SERVICE.DOMAIN; for CKAN, its host's name"""
    allow_from: Networks | None = None
    """Networks that reach the site. Default: everybody if `public`, else `ssh_from`; for Ranger and monitoring,
    `ssh_from`"""
    certificate: Line | None = None
    """Your own, as a PEM chain in the folder. Its key is the secret `SECTION/tls-key`. Default: from the platform's
    CA"""
    acme: Acme | None = None
    """Gets the certificate through ACME, and so accepts the CA's terms."""


class Kerberos(Section):
    allow_from: Networks | None = None
    """Networks that reach the KDC. Default: `ssh_from`"""
    realm: _Realm | None = None
    """Only a restore from nothing can change it. Default: the domain in capitals"""


class Java(Component):
    version: Version = "17.0.18"


class Solr(Component):
    version: Annotated[str, series("9", "Solr")] = "9.10.1"


class Restic(Component):
    version: Version = "0.18.1"


class Hdfs(Component):
    version: Annotated[str, series("3.4", "Hadoop")] = "3.4.3"
    replication: Replication | None = None
    """Copies of each new file. Default: the number of DataNodes, up to 3"""
    allow_from: Networks | None = None
    """Networks that reach Hadoop's ports. Default: `ssh_from`"""
    home_quota: Quota = 100 * GB
    """The size of a user's files, each counted once at the usual replication."""
    settings: HadoopSettings = {}
    """Any key of core-site.xml or hdfs-site.xml."""


class Gateway(Website):
    version: Annotated[str, series("3.4", "Hadoop")] = "3.4.2"


class Keycloak(Website):
    version: Annotated[str, series("26", "Keycloak")] = "26.7.3"
    java_version: Version = "21.0.10"
    """The Java that its release brings."""
    admin_from: Networks | None = None
    """Networks that reach the console and its API. Default: `ssh_from`"""


class Ranger(Website):
    version: Annotated[str, series("2.9", "Ranger")] = "2.9.0"
    plugin_archive: Archive | None = None
    """As `archive`, for the HDFS plugin. Default: Apache's download"""
    audit_retention: Period = 90 * DAY
    """How long an audit record lasts."""


class Atlas(Website):
    version: Annotated[str, one_of(("2.4.0", LAB_ATLAS), "Atlas version")] = "2.4.0"
    java_version: Version = "11.0.30"
    """The Java that its release brings."""


class Hue(Website):
    version: str = Field(default="", exclude=True)
    archive: Archive | None = None
    """A saved image, or a whole system with Hue built in `/usr/share/hue`."""
    image: _Image | None = None
    """A container image, such as `gethue/hue:4.12.0`."""


class Nifi(Website):
    version: Annotated[str, series("2", "NiFi")] = "2.9.0"
    java_version: Version = "21.0.10"
    """The Java that its release brings."""


class Vault(Website):
    version: Annotated[str, series("2", "Vault")] = "2.0.1"


class Ckan(Website):
    version: Annotated[str, series("2.12", "CKAN")] = "2.12.0"
    title: Line = "Research data"
    """The title of the portal and the landing page."""
    admin_email: Email | None = None
    """The sysadmin's address. Default: admin@HOSTNAME"""
    max_upload: Annotated[int, size_between(MB, 1 << 40)] = 10 * GB
    """The largest file, for CKAN and nginx alike."""
    organization_quota: Storage | None = None
    """What each organization's files may take, also for those made in CKAN."""
    extensions: Lines = []
    """Python requirements, or `./paths` to a source folder or wheel."""
    plugins: Annotated[list[_Plugin], Listed] = []
    """Further plugins to enable."""
    schemas: Lines = []
    """ckanext-scheming files, as paths from the folder."""
    settings: CkanSettings = {}
    """Any ckan.ini key. `{secret: NAME}` as the value takes it from the secrets."""
