"""Mistakes in Atlas and the webhooks that no single value shows."""

from collections.abc import Iterator
from pathlib import Path

from dmsctl.model.certificates import ca_findings
from dmsctl.model.problems import Finding, Unknown
from dmsctl.model.sections.components import LAB_ATLAS
from dmsctl.model.topology import Topology


def webhook_findings(topology: Topology, folder: Path) -> Iterator[Finding]:
    known = topology.platform.collections
    for name, hook in topology.platform.webhooks.items():
        for index, collection in enumerate(hook.collections):
            if collection not in known:
                message = f"webhooks.{name}.collections has {collection}, which is not under collections."
                yield ("webhooks", name, "collections", index), message, Unknown(collection, known)
        yield from ca_findings(("webhooks", name, "ca"), folder, hook.ca)


def placement_findings(topology: Topology) -> Iterator[Finding]:
    platform = topology.platform
    if platform.atlas.version == LAB_ATLAS and platform.provider != "lab":
        message = f"atlas.version is {LAB_ATLAS}, whose libraries have known holes. It is for the lab alone."
        yield ("atlas", "version"), message, "Take the line out."
