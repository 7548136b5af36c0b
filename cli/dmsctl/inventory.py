"""The model as Ansible sees it: groups, `dms` for the platform and `dms_host` for each host."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dmsctl import hdfs, institution, people, site_network, transfers
from dmsctl.access import Access, access_to, control_path
from dmsctl.downloads import downloaded
from dmsctl.environment import Environment
from dmsctl.exposure import allow_from
from dmsctl.model.ckan_files import read_schema
from dmsctl.model.identity_rules import uses_our_plugin
from dmsctl.model.settings import SecretReference, is_confidential
from dmsctl.model.topology import Host, Topology
from dmsctl.monitoring.checks import checks_of
from dmsctl.services import DATA_ROOT, EXPORTER_PORT, SITES, STAGES, STORE_PASSWORD, TABLE
from dmsctl.web import Web

TYPED_SECRET_PREFIX = "ckan/settings/"

_NOT_MADE = "ProxyCommand=sh -c 'echo The host does not exist yet. >&2'"


@dataclass(frozen=True)
class Inventory:
    environment: Environment

    @property
    def topology(self) -> Topology:
        return self.environment.topology

    @cached_property
    def access(self) -> Access:
        return access_to(self.environment)

    @cached_property
    def web(self) -> Web:
        return Web(self.environment, self.access)

    def groups(self, host: Host) -> list[str]:
        services = [f"svc_{service.replace('-', '_')}" for service in host.entry.services]
        return [*services, *(["dms_backed_up"] if "backup" in host.parts else [])]

    def variables(self, host: Host) -> dict[str, Any]:
        endpoint = self.access.hosts[host.name]
        # A host that is still to be made must not be looked up in DNS, and reached somewhere else.
        arguments = self.access.ssh_arguments(host.name) if endpoint.ssh_address else ["-o", _NOT_MADE]
        connection = {
            "ansible_host": endpoint.ssh_address or host.name,
            "ansible_ssh_common_args": shlex.join(arguments),
        }
        return {**self._shared, **connection, "dms": self._platform_for(host), "dms_host": self._host(host)}

    def url(self, host: Host, part: str) -> str | None:
        template = TABLE[part].url
        return template and template.format(fqdn=host.fqdn, site=part in self.topology.sites and self.web.url(part))

    def names(self, host: Host) -> list[str]:
        """Return every name that a host answers to, its own first."""
        of_sites = (name for site in self.topology.sites_on(host) for name in self.web.names(site))
        return list(dict.fromkeys([host.fqdn, host.name, *of_sites]))

    @cached_property
    def members(self) -> dict[str, dict[str, Any]]:
        return {
            name: {
                "address": self.access.hosts[name].address,
                "ssh_address": self.access.hosts[name].ssh_address,
                "names": self.names(host),
                "parts": host.parts,
            }
            for name, host in sorted(self.topology.hosts.items())
            if self.access.hosts[name].address
        }

    @cached_property
    def _shared(self) -> dict[str, Any]:
        return {
            "ansible_user": self.access.user,
            "ansible_port": self.access.port,
            "ansible_become": self.access.user != "root",
            "ansible_pipelining": True,
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_ssh_args": "-o ControlMaster=auto -o ControlPersist=60s",  # no -C: releases are compressed
            "ansible_control_path": control_path(self.environment).replace("%", "%%"),
        }

    def _platform_for(self, host: Host) -> dict[str, Any]:
        """A list of all hosts goes only to those that use it, or the inventory would grow with their square."""
        platform = dict(self._platform)
        if "kerberos" in host.parts:
            principals = [name for each in self.topology.hosts.values() for name in self._principals(each)]
            platform["kerberos"] = platform["kerberos"] | {"principals": principals}
        if "namenode" in host.parts:
            platform["hdfs"] = platform["hdfs"] | hdfs.for_namenodes(self.topology)
        return platform

    @cached_property
    def _platform(self) -> dict[str, Any]:
        topology = self.topology
        platform: dict[str, Any] = {
            "name": self.environment.name,
            "new": self.environment.id is None,
            "folder": str(self.environment.folder.resolve()),
            "provider": topology.platform.provider,
            "domain": topology.platform.domain,
            "data_root": DATA_ROOT,
            "store_password": STORE_PASSWORD,
            "protected": topology.platform.protected,
            "admin_networks": self.access.admin_networks,
            "ssh_networks": self.access.admin_networks if self.access.guards_ssh else [],
            "allow_from": allow_from(topology.platform),
            "site": site_network.for_roles(self.environment),
            "downloads": bool(downloaded(topology)),
            "site_services": list(SITES),
            "groups": {"admins": people.ADMINS, "locked_out": people.LOCKED_OUT},
            "subject_prefix": people.SUBJECT_PREFIX,
        }
        for kdc in topology.running("kerberos"):
            platform["kerberos"] = {"realm": topology.realm, "kdc": kdc.fqdn}
        if "namenode" in topology.services:
            platform["hdfs"] = hdfs.for_roles(topology)
        for gateway in topology.running("hdfs-gateway"):
            platform["gateway"] = {
                "fqdn": gateway.fqdn,
                "url": self.url(gateway, "hdfs-gateway"),
                "site": self.web.url("hdfs-gateway"),
            }
        if "keycloak" in topology.services:
            platform["keycloak"] = self.web.keycloak()
        if topology.platform.institution:
            platform["institution"] = institution.provider(topology)
        if "ranger" in topology.services:
            platform["ranger"] = self.web.ranger()
        for service in ("atlas", "nifi", "vault"):
            for host in topology.running(service):
                platform[service] = {**self.web.addresses(service), "fqdn": host.fqdn}
        if "nifi" in topology.services:
            platform["nifi"]["standing"] = {name: entry.every for name, entry in topology.platform.transfers.items()}
            platform["nifi"]["streams"] = transfers.streams(topology)
        for hue in topology.running("hue"):
            platform["hue"] = {"fqdn": hue.fqdn, "url": self.url(hue, "hue")}
        if "monitoring" in topology.services:
            platform["monitoring"] = {
                "url": self.web.url("monitoring"),
                "retention": topology.platform.monitoring.retention,
                "exporter_port": EXPORTER_PORT,
            }
        if "ckan" in topology.services:
            platform["ckan"] = self._ckan()
        if topology.backup_leader:
            platform["backup"] = {"leader": topology.backup_leader}
        return platform

    def _ckan(self) -> dict[str, Any]:
        ckan, folder = self.topology.platform.ckan, self.environment.folder
        secret_settings = {
            key: value.secret if isinstance(value, SecretReference) else TYPED_SECRET_PREFIX + key
            for key, value in ckan.settings.items()
            if isinstance(value, SecretReference) or is_confidential(key)
        }
        schemas = {
            f"/etc/ckan/schemas/{number}.json": read_schema(folder, name) for number, name in enumerate(ckan.schemas, 1)
        }
        kinds = sorted({schema.kind for schema in schemas.values()})
        settings = {key: value for key, value in ckan.settings.items() if key not in secret_settings}
        for kind in kinds:
            urls = (f"file://{path}" for path, schema in schemas.items() if schema.kind == kind)
            settings[f"scheming.{kind}_schemas"] = " ".join(urls)
        sign_in = ["dms_oauth2"] if uses_our_plugin(self.topology) else []
        return {
            "title": ckan.title,
            **self.web.addresses("ckan"),
            "admin_email": self.topology.ckan_admin_email,
            "max_upload_mb": ckan.max_upload >> 20,
            "plugins": [*ckan.plugins, *(f"scheming_{kind}s" for kind in kinds), *sign_in],
            "schema_files": {path: {"content": schema.json} for path, schema in schemas.items()},
            "settings": settings,
            "secret_settings": secret_settings,
        }

    def _host(self, host: Host) -> dict[str, Any]:
        endpoint, rows = self.access.hosts[host.name], {part: TABLE[part] for part in host.parts}
        stages: dict[str, list[dict[str, str]]] = {stage: [] for stage in STAGES}
        for part, row in rows.items():
            stages.get(row.stage, []).append({"part": part, "role": row.role, "tasks": row.tasks})
        return {
            "fqdn": host.fqdn,
            "names": self.names(host),
            "public": host.entry.public,
            "memory": host.memory or endpoint.memory,
            "device": endpoint.device,
            "browser_port": endpoint.browser_port,
            "parts": host.parts,
            "stages": stages,
            "sites": [self.web.for_nginx(site) for site in self.topology.sites_on(host)],
            "principals": self._principals(host),
            "packages": sorted({package for row in rows.values() for package in row.packages}),
            "releases": sorted({release for row in rows.values() for release in row.releases}),
            "health": checks_of(self.topology, host, bool(endpoint.device)),
            "units": {
                unit: {
                    "part": part,
                    "probe": {
                        key: text.format(fqdn=host.fqdn, address=endpoint.address) for key, text in probe.items()
                    },
                }
                for part, row in rows.items()
                for unit, probe in row.units.items()
            },
        }

    def _principals(self, host: Host) -> list[str]:
        found = [f"{service}/{host.fqdn}" for part in host.parts for service in TABLE[part].principals]
        # A client asks for a ticket to the name that it was given.
        sites = (site for site in self.topology.sites_on(host) if "HTTP" in TABLE[site.service].principals)
        return list(dict.fromkeys([*found, *(f"HTTP/{name}" for site in sites for name in self.web.names(site))]))
