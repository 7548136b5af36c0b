"""Which components an environment needs, and which of them come from outside the registries."""

from dmsctl.model.sections.components import LAB_NIFI, Nifi
from dmsctl.model.topology import Topology
from dmsctl.services import TABLE

SETTINGS = {
    **{name: (name, "archive") for name in ("java", "solr", "ckan", "keycloak", "ranger", "atlas", "hue")},
    **{name: (name, "archive") for name in ("nifi", "vault", "restic")},
    "transfers": ("nifi", "archive"),
    "oauth2-proxy": ("monitoring", "archive"),
    "hadoop": ("hdfs", "archive"),
    "inotify": ("hdfs", "archive"),
    "httpfs": ("gateway", "archive"),
    "ranger-plugin": ("ranger", "plugin_archive"),
}
"""The section of platform.yml that has each component's `version`, and the key for a file of the operator's own."""

_NEVER_SHIPPED = ("atlas", "hue", "ranger", "ranger-plugin")
"""Each environment pins what it is served of these."""


def needed(topology: Topology) -> list[str]:
    return sorted({name for host in topology.hosts.values() for part in host.parts for name in TABLE[part].releases})


def is_assembled(nifi: Nifi) -> bool:
    """Say whether it is put together from Maven Central's files, and not unpacked from a zip."""
    return nifi.version == LAB_NIFI and not nifi.archive


def downloaded(topology: Topology) -> list[str]:
    def has_archive(section: str, key: str) -> bool:
        return bool(getattr(getattr(topology.platform, section), key))

    unshipped = _NEVER_SHIPPED if is_assembled(topology.platform.nifi) else (*_NEVER_SHIPPED, "nifi")
    return [name for name in needed(topology) if name in unshipped or has_archive(*SETTINGS[name])]
