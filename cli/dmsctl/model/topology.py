"""What follows from a valid file: its hosts one by one, and the defaults that depend on them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dmsctl.model.repository import kind_of
from dmsctl.model.schema import Platform
from dmsctl.model.sections.components import Website
from dmsctl.model.sections.hosts import HostEntry
from dmsctl.model.values import GB
from dmsctl.services import SITES, TABLE, Store, acme_part, parts_of

LAB_MEMORY = 2 * GB  # a lab host reports the whole machine's memory


@dataclass(frozen=True)
class Host:
    name: str
    fqdn: str
    key: str
    """Its entry in the file, which several hosts share when it has a count."""
    number: int
    entry: HostEntry
    parts: list[str]
    memory: int | None
    stores: list[Store]

    @property
    def serves_web(self) -> bool:
        return bool(_sites_among(self.entry.services))


@dataclass(frozen=True)
class Site:
    """A service behind nginx."""

    service: str
    section: str
    settings: Website
    host: Host
    hostname: str
    inner_name: str
    """What the other services call it. It keeps the platform's own certificate, which they trust."""

    @property
    def key_secret(self) -> str:
        return f"{self.section}/tls-key"


def _sites_among(services: list[str]) -> dict[str, str]:
    return {name: section for name, section in SITES.items() if name in services}


def names_of(key: str, entry: HostEntry) -> list[str]:
    return [key] if entry.count is None else [f"{key}-{number}" for number in range(1, entry.count + 1)]


@dataclass(frozen=True)
class Topology:
    platform: Platform

    @cached_property
    def services(self) -> set[str]:
        return {service for entry in self.platform.hosts.values() for service in entry.services}

    @cached_property
    def hosts(self) -> dict[str, Host]:
        memory = LAB_MEMORY if self.platform.provider == "lab" else None
        hosts: dict[str, Host] = {}
        placed: set[str] = set()
        for key, entry in self.platform.hosts.items():
            every = [*parts_of(entry.services, self.services), *self._chosen_parts(entry)]
            for number, name in enumerate(names_of(key, entry), 1):
                parts, stores = self._parts(every, placed)
                fqdn = f"{name}.{self.platform.domain}"
                hosts[name] = Host(name, fqdn, key, number, entry, parts, entry.memory or memory, stores)
                placed.update(parts)
        return hosts

    def _parts(self, every: list[str], placed: set[str]) -> tuple[list[str], list[Store]]:
        """`placed` has the parts of the hosts before this one."""
        parts = [part for part in every if not (TABLE[part].once and part in placed)]
        rows = (TABLE[part] for part in parts if not (TABLE[part].redundant and part in placed))
        stores = [row.store for row in rows if row.store]
        if (backup := self.platform.backup) and stores:
            parts += ["backup"] if kind_of(backup.repository) == "folder" else ["backup", "backup-timer"]
        return parts, stores

    def _chosen_parts(self, entry: HostEntry) -> list[str]:
        sites = _sites_among(entry.services).items()
        certificates = [acme_part(service) for service, section in sites if getattr(self.platform, section).acme]
        beside = {
            "hdfs-failover": ("namenode", "journalnode" in self.services),
            "collections": ("namenode", bool(self.platform.collections)),
            "ranger-plugin": ("namenode", "ranger" in self.services),
            "transfers-hdfs": ("nifi", "namenode" in self.services),
            "hdfs-catalogue": ("namenode", "atlas" in self.services),
            "ckan-catalogue": ("ckan", "atlas" in self.services),
            "institution-registrar": ("keycloak", bool(self.platform.institution)),
            "institution-homes": ("namenode", bool(self.platform.institution)),
            "institution-ckan": ("ckan", bool(self.platform.institution)),
        }
        reads_roster = self.platform.institution and {"atlas", "hue", "namenode", "nifi"} & {*entry.services}
        return [
            *certificates,
            *(["institution-file"] if reads_roster else []),
            *(part for part, (owner, wanted) in beside.items() if wanted and owner in entry.services),
        ]

    @cached_property
    def collection_paths(self) -> dict[str, str]:
        return {name: entry.path or f"/data/{name}" for name, entry in self.platform.collections.items()}

    @property
    def webhook_secrets(self) -> dict[str, str]:
        return {name: f"webhooks/{name}/secret" for name in self.platform.webhooks}

    @property
    def stream_secrets(self) -> dict[str, str]:
        return {name: f"streams/{name}/token" for name in self.platform.streams}

    @property
    def source_secrets(self) -> dict[str, tuple[str, str]]:
        """Return the kind and the secret's name for each source that has a login."""
        kinds = {name: entry.login or (entry.user and "password") for name, entry in self.platform.sources.items()}
        return {name: (kind, f"sources/{name}/{kind}") for name, kind in kinds.items() if kind}

    def lab_host(self, name: str) -> Host | None:
        """A lab's own host can stand in for a cluster. Its key is made with it, so the file cannot have it."""
        host = self.hosts.get(name.removesuffix(f".{self.platform.domain}"))
        return host if self.platform.provider == "lab" else None

    @cached_property
    def sites(self) -> dict[str, Site]:
        found = {}
        for host in self.hosts.values():
            for service, section in _sites_among(host.entry.services).items():
                settings = getattr(self.platform, section)
                # CKAN has its host's name. The others have their own, so that they can share a host with it.
                usual, inner = (f"{service}.{parent}" for parent in (self.platform.domain, host.fqdn))
                if service == "ckan":
                    usual = inner = host.fqdn
                found[service] = Site(service, section, settings, host, settings.hostname or usual, inner)
        return found

    def sites_on(self, host: Host) -> list[Site]:
        return [site for site in self.sites.values() if site.host is host]

    def running(self, part: str) -> list[Host]:
        return self._hosts_by_part.get(part, [])

    @cached_property
    def _hosts_by_part(self) -> dict[str, list[Host]]:
        found: dict[str, list[Host]] = {}
        for host in self.hosts.values():
            for part in dict.fromkeys(host.parts):
                found.setdefault(part, []).append(host)
        return found

    @property
    def backup_leader(self) -> str | None:
        """The host that makes the repository, saves the environment's folder, and lets old backups expire."""
        hosts = sorted(self.running("backup"), key=lambda host: host.entry.public)
        return hosts[0].name if hosts else None

    def server_option(self, host: Host, name: str) -> tuple[str, Any]:
        """Return the key that sets a server's option, and its value."""
        if own := getattr(host.entry, name):
            return f"hosts.{host.key}.{name}", own
        return f"openstack.{name}", getattr(self.platform.openstack, name)

    def zone(self, host: Host) -> str | None:
        zones = self.server_option(host, "availability_zones")[1]
        return zones[(host.number - 1) % len(zones)] if zones else None

    @property
    def namenode_urls(self) -> list[str]:
        return [(TABLE["namenode"].url or "").format(fqdn=host.fqdn) for host in self.running("namenode")]

    @property
    def hdfs_address(self) -> str:
        first, *others = self.running("namenode")
        return "hdfs://dms" if others else f"hdfs://{first.fqdn}:8020"

    @property
    def login(self) -> str:
        """The user that a cloud image comes with."""
        cloud = self.platform.openstack
        return cloud.user or ("ubuntu" if "ubuntu" in (cloud.image or "").lower() else "debian")

    @property
    def realm(self) -> str:
        return self.platform.kerberos.realm or self.platform.domain.upper()

    @property
    def replication(self) -> int:
        return self.platform.hdfs.replication or min(3, len(self.running("datanode")))

    @property
    def ckan_hostname(self) -> str:
        return self.sites["ckan"].hostname

    @property
    def ckan_admin_email(self) -> str:
        return self.platform.ckan.admin_email or f"admin@{self.ckan_hostname}"
