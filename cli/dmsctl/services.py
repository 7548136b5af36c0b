"""The table of services. Validation, firewall, secrets, packages, health, backup and prune all read it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

DATA_ROOT = "/srv/dms"
RELEASE_ROOT = "/opt/dms"
STORE_PASSWORD = "changeit"  # Java insists on one; the file's mode is what protects a key store
EXPORTER_PORT = 9100
STREAM_PORTS = range(8500, 8564)  # roles/nifi/files/loopback.nft keeps others from them
STAGES = ("identity", "storage", "applications", "clusters")

Probe = Mapping[str, str]
"""How to ask a unit whether it works: a `kind` from module_utils/probes.py, and its arguments.

`status` reports one that is `advisory`, but `apply` does not wait for it; `alert` may name its kind of problem.
Monitoring repeats one that is `costly` only now and then, for as long as it passes.
"""


@dataclass(frozen=True)
class Store:
    """Data that is backed up as of one moment, and restored as a whole."""

    name: str
    service: str
    """What `restore --service` calls it."""
    kind: str = "folders"
    """How it is read and written: a key of module_utils/backup/kinds.py."""
    folders: tuple[str, ...] = ()
    """Under DATA_ROOT."""
    databases: tuple[str, ...] = ()
    writers: tuple[str, ...] = ()
    """Other parts that write in its folders. They pause while those are copied, and stop for a restore."""
    users: tuple[str, ...] = ()
    """Parts on any host that must not use it during a restore."""
    first: bool = False
    """It is restored before anything starts, since HDFS needs it."""


@dataclass(frozen=True)
class Service:
    role: str
    tasks: str = "main"
    stage: str = "applications"
    """The play of site.yml that runs it. Hosts go through a stage at the same time."""
    single: bool = False
    """At most one host runs it, unless it is also `redundant`."""
    redundant: bool = False
    """Where several hosts run it, its clients go on while one is away. Only the first has its `store`."""
    once: bool = False
    """Of several NameNodes' hosts, only the first runs it. It asks whichever NameNode is active."""
    unnoticed: bool = False
    """No client waits for it."""
    needs: tuple[str, ...] = ()
    """Services that some host must run."""
    behind: tuple[str, ...] = ()
    """Parts that it brings to its host, and that start before it."""
    in_front: tuple[str, ...] = ()
    """Parts that it brings to its host, and that start after it."""
    everywhere: tuple[str, ...] = ()
    """Parts that it brings to every host."""
    inner_ports: tuple[str, ...] = ()
    """Open to the platform's own hosts alone."""
    ports: tuple[str, ...] = ()
    """Open to the platform's own hosts and to its admins."""
    public_ports: tuple[str, ...] = ()
    """Open to everybody, on a `public` host. A service that has them is a site, with a name of its own."""
    for_admins: bool = False
    """Its site is a console, which is not for everybody even on a `public` host."""
    section: str | None = None
    """The section of platform.yml whose `allow_from` can say otherwise."""
    spread: str | None = None
    """Servers that share this name are put on different hypervisors."""
    url: str | None = None
    units: Mapping[str, Probe] = field(default_factory=dict)
    packages: tuple[str, ...] = ()
    releases: tuple[str, ...] = ()
    principals: tuple[str, ...] = ()
    """Kerberos services; each host gets NAME/HOST."""
    passwords: tuple[str, ...] = ()
    memory_share: float = 0
    data: str | None = None
    """What is lost with its folder on the volume."""
    store: Store | None = None
    renewed_with: str | None = None
    """Its folder is in no backup, and starts empty when this service is restored."""


def _hdfs_daemon(
    tasks: str, port: int, *, stage: str = "applications", ports: tuple[str, ...] = (), **row: object
) -> Service:
    url = f"https://{{fqdn}}:{port}"
    return Service(
        role="hdfs",
        tasks=tasks,
        stage=stage,
        behind=("hdfs-server",),
        ports=(f"{port}/tcp", *ports),
        section="hdfs",
        spread=f"{tasks.removeprefix('secondary_')}s",
        url=url,
        units={f"hdfs-{tasks.replace('_', '-')}": {"kind": tasks, "url": url, "principal": "hdfs/{fqdn}"}},
        **row,  # type: ignore[arg-type]
    )


def _solr(part: str, core: str, memory_share: float, data: str, **row: object) -> Service:
    url = f"http://127.0.0.1:{core}/select?q=*:*&rows=0"
    return Service(
        role="solr",
        units={part: {"kind": "signed_in", "url": url, "login": f"/etc/{part}/curl.conf"}},
        releases=("java", "solr"),
        passwords=(f"{part}/password",),
        memory_share=memory_share,
        data=data,
        **row,  # type: ignore[arg-type]
    )


def acme_part(site: str) -> str:
    return "acme" if site == "ckan" else f"{site}-acme"  # hosts have CKAN's under the short name


def _acme(site: str) -> Service:
    part = acme_part(site)
    return Service(
        role="acme",
        unnoticed=True,
        public_ports=("80/tcp",),  # the CA comes from anywhere, whatever the site's allow_from says
        units={f"dms-{part}": {"kind": "acme", "link": f"{DATA_ROOT}/{part}/current", "advisory": "yes"}},
        packages=("certbot",),
        data="the ACME account and its certificates",
        store=Store(part, site, folders=(part,)),
    )


def _catalogue(part: str, **row: object) -> Service:
    probe = {"kind": "problems", "problems": f"/run/{part}/problems", "advisory": "yes"}
    data = "the events that webhooks have yet to get"
    row |= {"units": {part: probe}, "data": data, "unnoticed": True}
    return Service(role="catalogue", stage="clusters", **row)  # type: ignore[arg-type]


def _institution(part: str, tasks: str = "follower", **row: object) -> Service:
    probe = {"kind": "problems", "problems": f"/run/{part}/problems", "advisory": "yes"}
    return Service(role="institution", tasks=tasks, units={part: probe}, **row)  # type: ignore[arg-type]


def _watched(port: int) -> Probe:
    return {"kind": "signed_in", "url": f"https://{{fqdn}}:{port}/-/ready", "login": "/etc/monitoring/curl.conf"}


_HDFS_USERS = ("hdfs-gateway", "hue", "nifi", "transfers")
_WEB = ("80/tcp", "443/tcp")

SERVICES: Mapping[str, Service] = {
    "kerberos": Service(
        role="kerberos",
        tasks="kdc",
        stage="identity",
        single=True,
        everywhere=("kerberos-client",),
        inner_ports=("749/tcp",),
        ports=("88/tcp", "88/udp", "464/tcp", "464/udp"),
        section="kerberos",
        units={
            "krb5-kdc": {
                "kind": "kinit",
                "principal": "health/{fqdn}",
                "keytab": "/etc/krb5kdc/health.keytab",
            },
            "krb5-admin-server": {"kind": "tcp", "host": "{fqdn}", "port": "464"},
        },
        packages=("krb5-kdc", "krb5-admin-server"),
        principals=("health",),
        passwords=("kerberos/service-seed", "kerberos/admin-password", "kerberos/verify-password"),
        data="every Kerberos principal and password",
        store=Store("kerberos", "kerberos", "kdc", folders=("kerberos",), first=True),
    ),
    "journalnode": _hdfs_daemon(
        "journalnode",
        8481,
        stage="storage",
        redundant=True,
        needs=("namenode",),
        in_front=("zookeeper",),
        inner_ports=("8485/tcp",),
        memory_share=0.1,
        data="this host's copy of HDFS's latest changes",
    ),
    "namenode": _hdfs_daemon(
        "namenode",
        9871,
        stage="storage",
        single=True,
        redundant=True,
        needs=("kerberos", "datanode"),
        in_front=("hdfs-cluster",),
        everywhere=("hdfs-client",),
        ports=("8020/tcp",),
        memory_share=0.5,
        data="the names of all files in HDFS",
        store=Store("hdfs-namespace", "hdfs", "namespace", folders=("namenode",), users=_HDFS_USERS, first=True),
    ),
    "secondary-namenode": _hdfs_daemon(
        "secondary_namenode",
        9869,
        stage="clusters",  # nothing waits for it, and it would hold up the applications of its host
        single=True,
        unnoticed=True,
        needs=("namenode",),
        memory_share=0.5,
        data="the HDFS checkpoints",
    ),
    "datanode": _hdfs_daemon(
        "datanode",
        9865,
        redundant=True,
        needs=("namenode",),
        ports=("9866/tcp", "9867/tcp"),
        memory_share=0.25,
        data="this host's HDFS blocks",
    ),
    "ckan": Service(
        role="ckan",
        single=True,
        behind=("postgresql", "redis", "solr"),
        in_front=("nginx",),
        public_ports=_WEB,
        section="ckan",
        url="{site}",
        units={
            "ckan-web": {"kind": "ckan", "socket": "/run/ckan/http.sock"},
            "ckan-worker": {"kind": "ckan_worker", "socket": "/run/redis/redis.sock"},
        },
        releases=("ckan",),
        passwords=("ckan/admin-password", "ckan/secret-key", "ckan/token-secret"),
        data="CKAN's uploaded files, datasets, accounts and DataStore tables",
        store=Store("ckan", "ckan", "ckan", ("ckan/storage",), ("ckan", "datastore")),
    ),
    "keycloak": Service(
        role="keycloak",
        single=True,
        needs=("kerberos",),
        behind=("openldap", "postgresql"),
        in_front=("landing-page", "nginx"),
        public_ports=_WEB,
        section="keycloak",
        url="{site}",
        units={"keycloak": {"kind": "http", "url": "http://127.0.0.1:8180/realms/master"}},
        releases=("keycloak",),
        passwords=(
            *("keycloak/admin-password", "keycloak/setup-secret", "keycloak/database-password"),
            *("keycloak/ckan-secret", "keycloak/gateway-secret"),
        ),
        memory_share=0.4,
        data="Keycloak's signing keys, open logins and second factors",
        store=Store("keycloak", "keycloak", "databases", databases=("keycloak",)),
    ),
    "hdfs-gateway": Service(
        role="hdfs",
        tasks="gateway",
        single=True,
        needs=("namenode", "keycloak"),
        in_front=("nginx",),
        public_ports=_WEB,
        section="gateway",
        url="{site}/webhdfs/v1",
        units={
            "hdfs-gateway-tokens": {"kind": "unix", "path": "/run/hdfs-gateway/tokens.sock"},
            "hdfs-gateway": {
                "kind": "webhdfs",
                "url": "https://{fqdn}:14000",
                "principal": "httpfs/{fqdn}",
                "keytab": "/etc/httpfs/httpfs.keytab",
            },
        },
        releases=("httpfs",),
        principals=("httpfs", "HTTP"),
        passwords=("gateway/cookie-secret",),
        memory_share=0.1,
    ),
    "ranger": Service(
        role="ranger",
        single=True,
        needs=("namenode", "keycloak"),
        behind=("postgresql", "ranger-solr"),
        in_front=("nginx",),
        public_ports=_WEB,
        for_admins=True,
        section="ranger",
        url="{site}",
        units={
            "ranger": {
                "kind": "signed_in",  # its login page answers even when nothing else does
                "url": "http://127.0.0.1:6080/service/public/v2/api/servicedef/name/hdfs",
                "login": "/etc/ranger/curl.conf",
            }
        },
        releases=("java", "ranger"),
        passwords=(
            *("ranger/admin-password", "ranger/setup-password", "ranger/plugin-password", "ranger/unused-password"),
            *("ranger/database-password", "ranger/encryption-key"),
        ),
        memory_share=0.3,
        data="the policies that admins added in Ranger",
        store=Store("ranger", "ranger", "databases", databases=("ranger",)),
    ),
    "atlas": Service(
        role="atlas",
        single=True,
        needs=("keycloak",),
        behind=("atlas-solr",),
        in_front=("nginx",),
        public_ports=_WEB,
        section="atlas",
        url="{site}",
        units={
            "atlas": {"kind": "atlas", "settings": "/etc/atlas/gate.json", "costly": "yes"},
            "atlas-gate": {"kind": "unix", "path": "/run/atlas-gate/http.sock"},
        },
        releases=("atlas",),
        passwords=("atlas/admin-password", "atlas/catalogue-password", "atlas/directory-password"),
        memory_share=0.4,
        data="the glossaries, classifications, lineage and saved searches in Atlas",
        store=Store("atlas", "atlas", folders=("atlas", "atlas-solr"), writers=("atlas-solr",)),
    ),
    "hue": Service(
        role="hue",
        single=True,
        needs=("namenode", "keycloak"),
        behind=("postgresql",),
        in_front=("nginx",),
        public_ports=_WEB,
        section="hue",
        url="{site}",
        units={"hue": {"kind": "hue", "socket": "/run/hue/http.sock"}},
        releases=("hue",),
        principals=("hue",),
        passwords=("hue/client-secret", "hue/database-password", "hue/secret-key"),
        data="Hue's open logins and preferences",
        store=Store("hue", "hue", "databases", databases=("hue",)),
    ),
    "vault": Service(
        role="vault",
        stage="clusters",  # it asks Keycloak for its keys
        single=True,
        needs=("keycloak",),
        in_front=("nginx",),
        public_ports=_WEB,
        section="vault",
        url="{site}",
        units={"vault": {"kind": "http", "url": "http://127.0.0.1:820/v1/sys/health"}},
        releases=("vault",),
        passwords=("vault/seal-secret", "vault/transfers-password"),
        data="the keys and passwords that people stored for their transfers",
        store=Store("vault", "vault", folders=("vault",)),
    ),
    "nifi": Service(
        role="nifi",
        single=True,
        needs=("keycloak", "vault"),
        behind=("transfers",),
        in_front=("nginx",),
        public_ports=_WEB,
        section="nifi",
        url="{site}",
        units={"nifi": {"kind": "nifi", "group": "Transfers"}},
        releases=("nifi",),
        principals=("nifi",),
        passwords=("nifi/client-secret", "nifi/sensitive-key"),
        memory_share=0.4,
        data="the flows that admins drew, NiFi's queues and its provenance",
        store=Store("nifi", "nifi", folders=("nifi", "transfers"), writers=("transfers",)),
    ),
    "monitoring": Service(
        role="monitoring",
        stage="clusters",  # so that it does not report what has yet to be built
        single=True,
        unnoticed=True,
        needs=("keycloak",),
        in_front=("nginx",),
        everywhere=("monitoring-agent",),
        public_ports=_WEB,
        for_admins=True,
        section="monitoring",
        url="{site}",
        units={
            "prometheus": _watched(9090),
            "prometheus-alertmanager": _watched(9093),
            "monitoring-sign-in": {
                "kind": "http_socket",
                "path": "/run/monitoring-sign-in/http.sock",
                "url": "http://localhost/ping",
            },
        },
        packages=("prometheus", "prometheus-alertmanager"),
        releases=("oauth2-proxy",),
        passwords=("monitoring/client-secret", "monitoring/cookie-secret"),
        data="the history of measurements, and the silences",
        renewed_with="monitoring",
    ),
}
"""What an operator can list under a host's `services`."""

SITES = {name: row.section or name for name, row in SERVICES.items() if row.public_ports}
"""The services behind nginx, with their sections."""

PARTS: Mapping[str, Service] = {
    "host": Service(
        role="host",
        stage="host",
        unnoticed=True,
        units={
            "dms-firewall": {"kind": "firewall"},
            "dms-names": {"kind": "names", "name": "{fqdn}", "address": "{address}"},
        },
        packages=("ca-certificates", "chrony", "curl", "nftables", "xfsprogs", "zstd"),
    ),
    "kerberos-client": Service(role="kerberos", tasks="client", stage="identity", packages=("krb5-user",)),
    "hdfs-client": Service(role="hdfs", tasks="client", stage="identity", releases=("java", "hadoop")),
    "hdfs-server": Service(
        role="hdfs",
        tasks="server",
        stage="identity",
        principals=("hdfs", "HTTP"),
        passwords=("hdfs/cookie-secret",),
    ),
    "hdfs-cluster": Service(
        role="hdfs",
        tasks="cluster",
        stage="clusters",
        once=True,
        store=Store("hdfs-files", "hdfs", "hdfs", users=_HDFS_USERS),
    ),
    "hdfs-failover": Service(
        role="hdfs",
        tasks="failover",
        stage="storage",
        redundant=True,
        inner_ports=("8019/tcp",),
        units={"hdfs-failover": {"kind": "failover", "host": "{fqdn}", "port": "8019", "principal": "hdfs/{fqdn}"}},
        memory_share=0.05,
    ),
    "zookeeper": Service(
        role="zookeeper",
        stage="storage",
        redundant=True,
        inner_ports=("2281/tcp", "2888/tcp", "3888/tcp"),
        units={"zookeeper": {"kind": "zookeeper", "host": "{fqdn}", "port": "2281"}},
        releases=("java", "hadoop"),  # it is among Hadoop's jars
        memory_share=0.05,
    ),
    "collections": Service(
        role="hdfs",
        tasks="collections",
        stage="clusters",
        once=True,
        unnoticed=True,
        units={"hdfs-collections": {"kind": "running"}},
        renewed_with="hdfs",
    ),
    "postgresql": Service(
        role="postgresql",
        units={"postgresql": {"kind": "postgresql"}},
        packages=("postgresql",),
        memory_share=0.15,
        data="the databases on this host, such as CKAN's datasets, accounts and DataStore tables",
    ),
    "redis": Service(
        role="redis",
        units={"redis-server": {"kind": "redis", "socket": "/run/redis/redis.sock"}},
        packages=("redis-server",),
        data="CKAN's queued jobs",
        renewed_with="ckan",
    ),
    "solr": _solr("solr", "8983/solr/ckan", 0.25, "CKAN's search index", renewed_with="ckan"),
    "ranger-solr": _solr(
        "ranger-solr",
        "8984/solr/ranger_audits",
        0.15,
        "Ranger's audit of who read and wrote what",
        store=Store("ranger-audit", "ranger", folders=("ranger-solr",)),
    ),
    "ranger-plugin": Service(
        role="ranger",
        tasks="plugin",
        stage="clusters",
        redundant=True,
        releases=("ranger-plugin",),
        # So that a restored HDFS never serves without the policies.
        store=Store("ranger-plugin", "hdfs", folders=("ranger-plugin",), writers=("namenode",), first=True),
    ),
    "atlas-solr": _solr("atlas-solr", "8985/solr/vertex_index", 0.15, "Atlas's search index"),
    "hdfs-catalogue": _catalogue("hdfs-catalogue", releases=("inotify",), renewed_with="hdfs", once=True),
    "ckan-catalogue": _catalogue("ckan-catalogue", packages=("python3-psycopg2",), renewed_with="ckan"),
    "transfers": Service(
        role="transfers",
        units={
            "transfers": {
                "kind": "problems",
                "problems": "/run/transfers/problems",
                "advisory": "yes",
                "alert": "transfers",
            }
        },
        releases=("transfers",),
        passwords=("transfers/client-secret", "transfers/ckan-secret", "transfers/nifi-secret"),
        data="the list of transfers, and the record of which files the standing ones have taken",
    ),
    "transfers-hdfs": Service(
        role="hdfs",
        tasks="for_transfers",
        units={"transfers-hdfs": {"kind": "tcp", "host": "127.0.0.1", "port": "14001"}},
        releases=("httpfs",),
        principals=("transfers", "HTTP"),
        passwords=("transfers/cookie-secret",),
        memory_share=0.15,
    ),
    "nginx": Service(
        role="nginx",
        units={"nginx": {"kind": "http", "url": "https://{fqdn}/_dms/alive"}},
        packages=("nginx",),
    ),
    "openldap": Service(
        role="openldap",
        stage="identity",
        inner_ports=("636/tcp",),
        units={
            "password-relay": {"kind": "unix", "path": "/run/password-relay/check"},
            "openldap": {"kind": "ldap", "url": "ldaps://{fqdn}"},
        },
        packages=("ldap-utils", "python3-ldap", "python3-pyasn1", "slapd"),
        principals=("password-relay",),
        passwords=("openldap/keycloak-password", "openldap/hdfs-password"),
        data="the directory, with its record of who has left",
        store=Store("openldap", "keycloak", folders=("openldap",), first=True),
    ),
    "institution-registrar": _institution(
        "institution-registrar",
        "main",
        principals=("dms-registrar",),
        passwords=("institution/directory-password", "institution/roster-secret"),
    ),
    **{
        part: _institution(part, stage="clusters", unnoticed=True)
        for part in ("institution-homes", "institution-ckan", "institution-file")
    },
    "monitoring-agent": Service(
        role="monitoring",
        tasks="agent",
        stage="clusters",
        unnoticed=True,
        inner_ports=(f"{EXPORTER_PORT}/tcp",),
        units={
            # It logs each visitor that has no certificate.
            "prometheus-node-exporter": {"kind": "tls", "url": f"https://{{fqdn}}:{EXPORTER_PORT}", "costly": "yes"},
            "dms-health": {"kind": "fresh", "path": "/run/dms-health/health.prom", "advisory": "yes"},
        },
        packages=("prometheus-node-exporter",),
        passwords=("monitoring/watcher-seed",),
    ),
    "landing-page": Service(role="landing_page"),
    "backup": Service(role="backup", stage="clusters", releases=("restic",)),
    "backup-timer": Service(
        role="backup", tasks="timer", stage="clusters", unnoticed=True, units={"dms-backup": {"kind": "running"}}
    ),
    **{acme_part(name): _acme(name) for name in SITES},
}
"""What services bring with them."""

TABLE: Mapping[str, Service] = {**SERVICES, **PARTS}


def parts_of(own: Iterable[str], platform: Iterable[str]) -> list[str]:
    """Return all that a host runs, in start order, from its own services and the whole platform's."""
    own, platform = set(own), set(platform)
    parts = ["host", *(part for name, row in SERVICES.items() if name in platform for part in row.everywhere)]
    for name, row in SERVICES.items():
        if name in own:
            parts += [*row.behind, name, *row.in_front]
    return list(dict.fromkeys(parts))
