"""Mistakes in the site's network that no single value shows."""

from collections.abc import Iterator
from pathlib import Path

from dmsctl.model.certificates import read_certificates
from dmsctl.model.problems import Refused
from dmsctl.model.rules import Finding
from dmsctl.model.topology import Topology

_MOST_RESOLVERS = 3


def findings(topology: Topology, folder: Path) -> Iterator[Finding]:
    site = topology.platform.site
    for index, name in enumerate(site.ca):
        try:
            read_certificates(folder, name)
        except Refused as refusal:
            yield ("site", "ca", index), f"site.ca {refusal.predicate}.", refusal.advice
    if len(site.resolvers) > _MOST_RESOLVERS:
        yield ("site", "resolvers"), "site.resolvers has more than a host asks.", f"Keep {_MOST_RESOLVERS}."
    if site.apt_security_mirror and not site.apt_mirror:
        yield ("site", "apt_mirror"), "site.apt_security_mirror is set without site.apt_mirror.", "Set both."
    if site.jump_host and topology.platform.provider == "lab":
        yield ("site", "jump_host"), "site.jump_host is set, but a lab is on this machine.", "Take it out."
