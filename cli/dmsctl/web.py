"""The sites as browsers, nginx and the other services address them."""

from dataclasses import dataclass
from typing import Any

from dmsctl import people, policies
from dmsctl.access import Access
from dmsctl.environment import Environment
from dmsctl.model.certificates import read_certificates
from dmsctl.model.topology import Site
from dmsctl.services import TABLE, acme_part

REALM = "dms"
PUBLIC_CLIENT = "dms-cli"


@dataclass(frozen=True)
class Web:
    environment: Environment
    access: Access

    def url(self, service: str) -> str:
        """Return a site's address as a browser on the controller must type it."""
        site = self.environment.topology.sites[service]
        return (
            f"https://{self._browser_name(site)}:{port}" if (port := self._port(site)) else f"https://{site.hostname}"
        )

    def names(self, site: Site) -> list[str]:
        return list(
            dict.fromkeys([site.inner_name, site.hostname, *([self._browser_name(site)] if self._port(site) else [])])
        )

    def for_nginx(self, site: Site) -> dict[str, Any]:
        folder, settings, acme = self.environment.folder, site.settings, site.settings.acme
        usual = None if site.host.entry.public and not TABLE[site.service].for_admins else self.access.admin_networks
        return {
            "service": site.service,
            "key_secret": site.key_secret,
            "url": self.url(site.service),
            "hostname": site.hostname,
            "names": self.names(site),
            "allow_from": usual if settings.allow_from is None else settings.allow_from,
            "certificate_stem": f"/etc/dms/tls/{'public' if site.service == 'ckan' else site.service}",
            "certificate": settings.certificate and read_certificates(folder, settings.certificate),
            "acme": acme and {**acme.model_dump(), "ca": acme.ca and read_certificates(folder, acme.ca)},
            "acme_part": acme_part(site.service),
        }

    def keycloak(self) -> dict[str, Any]:
        site, admins = self.environment.topology.sites["keycloak"], self.environment.platform.keycloak.admin_from
        return {
            "fqdn": site.host.fqdn,
            "url": self.url("keycloak"),
            "realm": REALM,
            "issuer": f"{self.url('keycloak')}/realms/{REALM}",
            "inner_issuer": f"https://{site.inner_name}/realms/{REALM}",
            "public_client": PUBLIC_CLIENT,
            "admin_from": self.access.admin_networks if admins is None else admins,
            "federation": people.FEDERATION,
            "project": self.environment.platform.project,
        }

    def addresses(self, service: str) -> dict[str, str]:
        return {"url": self.url(service), "inner_url": f"https://{self.environment.topology.sites[service].inner_name}"}

    def ranger(self) -> dict[str, Any]:
        return {
            **self.addresses("ranger"),
            "service": policies.SERVICE,
            "label": policies.LABEL,
            "audit_seconds": self.environment.platform.ranger.audit_retention,
        }

    def _port(self, site: Site) -> int | None:
        return self.access.hosts[site.host.name].browser_port

    def _browser_name(self, site: Site) -> str:
        # Browsers send *.localhost to loopback. The domain keeps two labs' cookies apart.
        label = site.host.name if site.service == "ckan" else site.service
        return f"{label}.{self.environment.platform.domain.partition('.')[0]}.localhost"
