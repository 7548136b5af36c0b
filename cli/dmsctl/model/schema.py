"""The top level of platform.yml."""

from typing import Annotated

from pydantic import Field

from dmsctl.model.names import AccountName, CollectionName, PlaceName, WebhookName
from dmsctl.model.sections import components
from dmsctl.model.sections.backup import Backup
from dmsctl.model.sections.collections import Collection, Webhook
from dmsctl.model.sections.hosts import HostEntry, Lab, OpenStack, Static
from dmsctl.model.sections.institution import Institution
from dmsctl.model.sections.monitoring import Monitoring
from dmsctl.model.sections.people import Organization, User
from dmsctl.model.sections.section import ITS_DEFAULTS, Section
from dmsctl.model.sections.site_network import SiteNetwork
from dmsctl.model.sections.transfers import Cluster, Source, Stream, Transfer
from dmsctl.model.values import DomainName, Flag, HostName, MayBeEmpty, PublicKeys, one_of


class Platform(Section):
    provider: Annotated[str, one_of(("lab", "openstack", "static"), "provider")] = "lab"
    """Where the hosts come from: [this machine, hosts that exist](providers.md), or [OpenStack](openstack.md)."""
    domain: DomainName
    """Hosts are named HOST.DOMAIN."""
    hosts: dict[HostName, HostEntry] = Field(min_length=1)
    """Hosts by name."""
    protected: Flag = False
    """Refuses `destroy`."""
    operators: PublicKeys = []
    """OpenStack only: the team's SSH public keys, as a list or by name."""
    site: SiteNetwork = ITS_DEFAULTS
    """The network that the platform stands in."""
    lab: Lab = ITS_DEFAULTS
    """For the provider `lab`."""
    openstack: OpenStack = ITS_DEFAULTS
    """For the provider `openstack`."""
    static: Static = ITS_DEFAULTS
    """For the provider `static`."""
    kerberos: components.Kerberos = ITS_DEFAULTS
    """The KDC."""
    ckan: components.Ckan = ITS_DEFAULTS
    """The data portal."""
    hdfs: components.Hdfs = ITS_DEFAULTS
    """The file system."""
    solr: components.Solr = ITS_DEFAULTS
    """The release of Solr."""
    java: components.Java = ITS_DEFAULTS
    """The release of Java, for the services that bring none."""
    keycloak: components.Keycloak = ITS_DEFAULTS
    """The sign-in."""
    gateway: components.Gateway = ITS_DEFAULTS
    """HDFS over HTTPS, which is the service `hdfs-gateway`."""
    ranger: components.Ranger = ITS_DEFAULTS
    """Policies and the audit."""
    atlas: components.Atlas = ITS_DEFAULTS
    """The catalogue."""
    hue: components.Hue = ITS_DEFAULTS
    """Files in a browser."""
    nifi: components.Nifi = ITS_DEFAULTS
    """What runs transfers and streams."""
    vault: components.Vault = ITS_DEFAULTS
    """People's credentials for clusters."""
    monitoring: Monitoring = ITS_DEFAULTS
    """The dashboard and alerts."""
    restic: components.Restic = ITS_DEFAULTS
    """The release of restic, which makes the backups."""
    project: AccountName = "project"
    """The organization that every user belongs to."""
    organizations: Annotated[dict[AccountName, Organization], MayBeEmpty] = {}
    """Organizations by name. List the project's too, to give it a title."""
    users: Annotated[dict[AccountName, User], MayBeEmpty] = {}
    """People by name. It needs `keycloak`."""
    institution: Annotated[Institution | None, MayBeEmpty] = None
    """A provider whose people need no entry under `users`. It needs `keycloak`."""
    collections: Annotated[dict[CollectionName, Collection], MayBeEmpty] = {}
    """Folders in HDFS by name."""
    webhooks: Annotated[dict[WebhookName, Webhook], MayBeEmpty] = {}
    """Addresses to call when data changes, by name. It needs `atlas`."""
    hpc: Annotated[dict[PlaceName, Cluster], MayBeEmpty] = {}
    """Clusters by name. It needs `nifi`."""
    sources: Annotated[dict[PlaceName, Source], MayBeEmpty] = {}
    """Servers to copy from, by name. It needs `nifi`."""
    transfers: Annotated[dict[PlaceName, Transfer], MayBeEmpty] = {}
    """Standing transfers by name. It needs `nifi`."""
    streams: Annotated[dict[PlaceName, Stream], MayBeEmpty] = {}
    """Streams of messages by name. It needs `nifi`."""
    backup: Annotated[Backup | None, MayBeEmpty] = None  # a bare heading must not pass for no backup
    """Where backups go."""
