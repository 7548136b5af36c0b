"""The keys of platform.yml, with the defaults that components share."""

from ipaddress import IPv4Network
from typing import Annotated, Any

from pydantic import Field

from dmsctl.model.institution import Institution, Role
from dmsctl.model.names import (
    AccountName,
    CollectionName,
    HdfsFolder,
    MailAddress,
    Mailbox,
    PlaceName,
    Title,
    WebhookName,
)
from dmsctl.model.places import Endpoint, HostKeys, ServerName, SourceUrl, TransferSource, TransferTarget
from dmsctl.model.repository import RepositoryPlace
from dmsctl.model.section import Section
from dmsctl.model.settings import CkanSettings, HadoopSettings
from dmsctl.model.site_network import SiteNetwork
from dmsctl.model.values import (
    DAY,
    GB,
    MB,
    MINUTE,
    Address,
    DomainName,
    Email,
    Flag,
    HostName,
    Line,
    Listed,
    MayBeEmpty,
    Networks,
    Period,
    Port,
    PublicKeys,
    Quota,
    ShortPeriod,
    UserName,
    Version,
    WebhookUrl,
    matching,
    number_between,
    one_of,
    parsed_by,
    size_between,
)
from dmsctl.services import SERVICES

LAB_SYSTEMS = {"Debian 12": "bookworm", "Debian 13": "trixie"}
LAB_ATLAS = "2.1.0"
LAB_NIFI = "2.3.0"
EVENTS = [
    f"{kind}.{action}" for kind in ("collection", "file", "dataset") for action in ("created", "changed", "deleted")
]

Replication = Annotated[int, number_between(1, 512)]
Region = Annotated[str, matching("[A-Za-z0-9_-]+", "a region", "Write it like eu-central-1.")]
Storage = Annotated[int, size_between(MB, 1 << 50)]


class ServerOptions(Section):
    """Set for all servers under `openstack`, or for one host."""

    flavor: Line | None = None
    availability_zones: Annotated[list[Line], Listed] = []
    volume_type: Line | None = None
    boot_volume: Annotated[int, size_between(GB, 1 << 44)] | None = None


class HostEntry(ServerOptions):
    services: Annotated[list[Annotated[str, one_of(SERVICES, "service")]], Listed] = []
    count: Annotated[int, number_between(1, 2000)] | None = None
    volume: Annotated[int, size_between(GB, 1 << 50)] | None = None
    memory: Annotated[int, size_between(GB, 1 << 44)] | None = None
    public: Flag = False
    floating_ip: Address | None = None
    address: Address | None = None
    ssh_address: (
        Annotated[str, matching(r"[A-Za-z0-9][A-Za-z0-9.:_-]*", "a host name or address", "Leave out user@.")] | None
    ) = None
    device: (
        Annotated[
            str,
            matching(
                r"/dev/(disk/by-(id|uuid|partuuid)|mapper)/[A-Za-z0-9._:+@=-]+",
                "a disk's lasting name",
                "Names like /dev/sdb change at a reboot; take one from /dev/disk/by-id.",
            ),
        ]
        | None
    ) = None


class Lab(Section):
    image: Annotated[str, one_of(LAB_SYSTEMS, "image")] = "Debian 12"


class Static(Section):
    user: UserName = "root"
    port: Port = 22
    identity_file: Line | None = None
    ssh_from: Networks = []


class OpenStack(ServerOptions):
    cloud: Line | None = None
    image: Line | None = None
    user: UserName | None = None
    ssh_from: Networks = []
    external_network: Line | None = None
    network: Line | None = None
    subnet: Line | None = None
    router: Line | None = None
    cidr: Annotated[str, parsed_by(IPv4Network, "an IPv4 network", "Write it like 10.77.0.0/22.")] = "10.77.0.0/22"
    dns_servers: Annotated[list[Address], Listed] = []


class Acme(Section):
    email: Email
    directory: Annotated[str, matching(r"https://\S+", "an https:// URL", "Take it from your CA.")] | None = None
    ca: Line | None = None


class Kerberos(Section):
    allow_from: Networks | None = None
    realm: (
        Annotated[str, matching(r"[A-Z0-9][A-Z0-9.-]*", "a realm", "Write it in capitals, like EXAMPLE.ORG.")] | None
    ) = None


class Archive(Section):
    url: Line
    sha256: Annotated[str, matching("[0-9a-fA-F]{64}", "a SHA-256 digest", "Take it from sha256sum.")]


class Component(Section):
    version: str
    archive: Archive | None = None


def _series(prefix: str, name: str) -> Any:
    pattern = prefix.replace(".", r"\.") + r"(\.[0-9]+)+"
    return matching(pattern, f"a {name} {prefix} release", f"The roles are written for {prefix}.x; give all its parts.")


class Java(Component):
    version: Version = "17.0.18"


class Solr(Component):
    version: Annotated[str, _series("9", "Solr")] = "9.10.1"


class Restic(Component):
    version: Version = "0.18.1"


class Hdfs(Component):
    version: Annotated[str, _series("3.4", "Hadoop")] = "3.4.3"
    replication: Replication | None = None
    allow_from: Networks | None = None
    home_quota: Quota = 100 * GB
    settings: HadoopSettings = {}


class Website(Component):
    hostname: DomainName | None = None
    allow_from: Networks | None = None
    certificate: Line | None = None
    acme: Acme | None = None


class Gateway(Website):
    version: Annotated[str, _series("3.4", "Hadoop")] = "3.4.2"


class Keycloak(Website):
    version: Annotated[str, _series("26", "Keycloak")] = "26.7.3"
    java_version: Version = "21.0.10"
    admin_from: Networks | None = None


class Ranger(Website):
    version: Annotated[str, _series("2.9", "Ranger")] = "2.9.0"
    plugin_archive: Archive | None = None
    audit_retention: Period = 90 * DAY


class Atlas(Website):
    version: Annotated[str, one_of(("2.4.0", LAB_ATLAS), "Atlas version")] = "2.4.0"
    java_version: Version = "11.0.30"


class Hue(Website):
    version: str = Field(default="", exclude=True)
    image: (
        Annotated[
            str,
            matching(
                r"[a-z0-9][a-z0-9.-]*(:[0-9]+(?=/))?(/[a-z0-9._-]+)*(:\w[\w.-]*|(:\w[\w.-]*)?@sha256:[0-9a-f]{64})",
                "an image with a tag or a digest",
                "Write it like gethue/hue:4.12.0.",
            ),
        ]
        | None
    ) = None


class Nifi(Website):
    version: Annotated[str, _series("2", "NiFi")] = "2.9.0"
    java_version: Version = "21.0.10"


class Vault(Website):
    version: Annotated[str, _series("2", "Vault")] = "2.0.1"


class AlertMail(Section):
    server: ServerName | None = None
    port: Port = 587
    sender: MailAddress | None = None
    to: Annotated[list[MailAddress], Listed] = []
    user: Line | None = None
    ca: Line | None = None


class AlertWebhook(Section):
    url: WebhookUrl
    token: Flag = False
    ca: Line | None = None


class Monitoring(Website):
    version: Annotated[str, _series("7", "oauth2-proxy")] = "7.15.1"
    retention: Period = 30 * DAY
    mail: Annotated[AlertMail | None, MayBeEmpty] = None
    webhooks: Annotated[dict[WebhookName, AlertWebhook], MayBeEmpty] = {}
    heartbeat: Annotated[AlertWebhook | None, MayBeEmpty] = None

    @property
    def called(self) -> dict[str, AlertWebhook]:
        """Every address that is called, by its key in this section."""
        hooks = {f"webhooks.{name}": hook for name, hook in self.webhooks.items()}
        return hooks | ({"heartbeat": self.heartbeat} if self.heartbeat else {})


class Ckan(Website):
    version: Annotated[str, _series("2.12", "CKAN")] = "2.12.0"
    title: Line = "Research data"
    admin_email: Email | None = None
    max_upload: Annotated[int, size_between(MB, 1 << 40)] = 10 * GB
    organization_quota: Storage | None = None
    extensions: Annotated[list[Line], Listed] = []
    plugins: Annotated[
        list[Annotated[str, matching(r"[A-Za-z0-9_.-]+", "one plugin's name", "List them like [a, b].")]],
        Listed,
    ] = []
    schemas: Annotated[list[Line], Listed] = []
    settings: CkanSettings = {}


class Organization(Section):
    title: Title | None = None
    quota: Storage | None = None


class User(Section):
    name: Title | None = None
    email: Mailbox | None = None
    admin: Flag = False
    disabled: Flag = False
    quota: Quota | None = None
    organizations: Annotated[dict[str, Role], MayBeEmpty] = {}


class Snapshots(Section):
    every: Period = DAY
    keep: Annotated[int, number_between(1, 10_000)] = 30


class Check(Section):
    every: Period = 30 * DAY


class Collection(Section):
    path: HdfsFolder | None = None
    read: Annotated[list[Line], Listed] = []
    write: Annotated[list[Line], Listed] = []
    replication: Replication | None = None
    quota: Quota | None = None
    snapshots: Snapshots | None = None
    check: Check = Check()
    backup: Flag = True


class Webhook(Section):
    url: WebhookUrl
    events: Annotated[list[Annotated[str, one_of(EVENTS, "event")]], Listed, Field(min_length=1)] = EVENTS
    collections: Annotated[list[Line], Listed, Field(min_length=1)] = []
    ca: Line | None = None


class SshServer(Section):
    host: ServerName
    port: Port = 22
    host_key: HostKeys = []


class Cluster(SshServer):
    jump: SshServer | None = None
    channels: Annotated[int, number_between(1, 32)] = 4


class Source(Section):
    url: SourceUrl
    read: Annotated[list[Line], Listed] = []
    login: Annotated[str, one_of(("password", "key", "token"), "kind of login")] | None = None
    user: Line | None = None
    endpoint: Endpoint | None = None
    region: Region | None = None
    ca: Line | None = None
    host_key: HostKeys = []


class Transfer(Section):
    source: TransferSource
    target: TransferTarget
    user: Line
    every: ShortPeriod = 30
    settle: ShortPeriod = 30


class Stream(Section):
    collection: Line
    user: Line
    every: ShortPeriod = 10 * MINUTE
    size: Annotated[int, size_between(MB, GB)] = 128 * MB
    extension: Annotated[str, matching("[a-z0-9]{1,10}", "a file name's ending", "Write it like csv.")] = "jsonl"


class Backup(Section):
    repository: RepositoryPlace
    every: Period = DAY
    keep: Annotated[int, number_between(1, 10_000)] = 14
    append_only: Flag = False
    region: Region | None = None
    auth_url: Endpoint | None = None
    ca: Line | None = None
    host_key: HostKeys = []


class Platform(Section):
    provider: Annotated[str, one_of(("lab", "openstack", "static"), "provider")] = "lab"
    domain: DomainName
    hosts: dict[HostName, HostEntry] = Field(min_length=1)
    protected: Flag = False
    operators: PublicKeys = []
    site: SiteNetwork = SiteNetwork()
    lab: Lab = Lab()
    openstack: OpenStack = OpenStack()
    static: Static = Static()
    kerberos: Kerberos = Kerberos()
    ckan: Ckan = Ckan()
    hdfs: Hdfs = Hdfs()
    solr: Solr = Solr()
    java: Java = Java()
    keycloak: Keycloak = Keycloak()
    gateway: Gateway = Gateway()
    ranger: Ranger = Ranger()
    atlas: Atlas = Atlas()
    hue: Hue = Hue()
    nifi: Nifi = Nifi()
    vault: Vault = Vault()
    monitoring: Monitoring = Monitoring()
    restic: Restic = Restic()
    project: AccountName = "project"
    organizations: Annotated[dict[AccountName, Organization], MayBeEmpty] = {}
    users: Annotated[dict[AccountName, User], MayBeEmpty] = {}
    institution: Annotated[Institution | None, MayBeEmpty] = None
    collections: Annotated[dict[CollectionName, Collection], MayBeEmpty] = {}
    webhooks: Annotated[dict[WebhookName, Webhook], MayBeEmpty] = {}
    hpc: Annotated[dict[PlaceName, Cluster], MayBeEmpty] = {}
    sources: Annotated[dict[PlaceName, Source], MayBeEmpty] = {}
    transfers: Annotated[dict[PlaceName, Transfer], MayBeEmpty] = {}
    streams: Annotated[dict[PlaceName, Stream], MayBeEmpty] = {}
    backup: Annotated[Backup | None, MayBeEmpty] = None  # a bare heading must not pass for no backup
