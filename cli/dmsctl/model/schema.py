"""The keys of platform.yml, with the defaults that components share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from dmsctl.model.settings import CkanSettings, HadoopSettings
from dmsctl.model.values import (
    GB,
    MB,
    Address,
    DomainName,
    Flag,
    HostName,
    Line,
    Listed,
    Network,
    Port,
    Version,
    matching,
    number_between,
    one_of,
    size_between,
)
from dmsctl.services import SERVICES

LAB_SYSTEMS = {"Debian 12": "bookworm", "Debian 13": "trixie"}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _bare_heading_is_empty(cls, value: Any) -> Any:
        return {} if value is None else value


class HostEntry(Section):
    services: Annotated[list[Annotated[str, one_of(SERVICES, "service")]], Listed] = []
    count: Annotated[int, number_between(1, 2000)] | None = None
    volume: Annotated[int, size_between(GB, 1 << 50)] | None = None
    memory: Annotated[int, size_between(GB, 1 << 44)] | None = None
    public: Flag = False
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
    user: Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9._@-]*", "a user name", "Write it like debian.")] = "root"
    port: Port = 22
    identity_file: Line | None = None
    ssh_from: Annotated[list[Network], Listed] = []


class Kerberos(Section):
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


class Hdfs(Component):
    version: Annotated[str, _series("3.4", "Hadoop")] = "3.4.3"
    replication: Annotated[int, number_between(1, 512)] | None = None
    settings: HadoopSettings = {}


class Ckan(Component):
    version: Annotated[str, _series("2.12", "CKAN")] = "2.12.0"
    title: Line = "Research data"
    hostname: DomainName | None = None
    admin_email: (
        Annotated[str, matching(r"[^@\s]+@[^@\s]+\.[^@\s]+", "an e-mail address", "Write it like a@example.org.")]
        | None
    ) = None
    max_upload: Annotated[int, size_between(MB, 1 << 40)] = 10 * GB
    extensions: Annotated[list[Line], Listed] = []
    plugins: Annotated[
        list[Annotated[str, matching(r"[A-Za-z0-9_.-]+", "one plugin's name", "List them like [a, b].")]],
        Listed,
    ] = []
    schemas: Annotated[list[Line], Listed] = []
    settings: CkanSettings = {}


class Platform(Section):
    provider: Annotated[str, one_of(("lab", "static"), "provider")] = "lab"
    domain: DomainName
    hosts: dict[HostName, HostEntry] = Field(min_length=1)
    lab: Lab = Lab()
    static: Static = Static()
    kerberos: Kerberos = Kerberos()
    ckan: Ckan = Ckan()
    hdfs: Hdfs = Hdfs()
    solr: Solr = Solr()
    java: Java = Java()
