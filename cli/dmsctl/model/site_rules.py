"""Mistakes in the site's network that no single value shows."""

from collections.abc import Iterator
from pathlib import Path

from dmsctl.model.certificates import ca_findings
from dmsctl.model.problems import Finding
from dmsctl.model.topology import Topology

_MOST_RESOLVERS = 3


def findings(topology: Topology, folder: Path) -> Iterator[Finding]:
    site = topology.platform.site
    for index, name in enumerate(site.ca):
        yield from ca_findings(("site", "ca", index), folder, name)
    if len(site.resolvers) > _MOST_RESOLVERS:
        yield ("site", "resolvers"), "site.resolvers has more than a host asks.", f"Keep {_MOST_RESOLVERS}."
    if site.apt_security_mirror and not site.apt_mirror:
        yield ("site", "apt_mirror"), "site.apt_security_mirror is set without site.apt_mirror.", "Set both."
    if site.jump_host and topology.platform.provider == "lab":
        yield ("site", "jump_host"), "site.jump_host is set, but a lab is on this machine.", "Take it out."
