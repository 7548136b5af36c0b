"""Mistakes in Atlas and the webhooks that no single value shows."""

from collections.abc import Iterator
from pathlib import Path

from dmsctl.model.certificates import read_certificates
from dmsctl.model.problems import Refused, suggest
from dmsctl.model.rules import Finding
from dmsctl.model.sections.components import LAB_ATLAS
from dmsctl.model.topology import Topology


def webhook_findings(topology: Topology, folder: Path) -> Iterator[Finding]:
    known = topology.platform.collections
    for name, hook in topology.platform.webhooks.items():
        for index, collection in enumerate(hook.collections):
            if collection not in known:
                message = f"webhooks.{name}.collections has {collection}, which is not under collections."
                yield ("webhooks", name, "collections", index), message, suggest(collection, known)
        try:
            if hook.ca:
                read_certificates(folder, hook.ca)
        except Refused as refusal:
            yield ("webhooks", name, "ca"), f"webhooks.{name}.ca {refusal.predicate}.", refusal.advice


def placement_findings(topology: Topology) -> Iterator[Finding]:
    platform = topology.platform
    if platform.webhooks and "atlas" not in topology.services:
        yield ("webhooks",), "webhooks needs atlas, which no host runs.", "Add atlas to a host's services."
    if platform.atlas.version == LAB_ATLAS and platform.provider != "lab":
        message = f"atlas.version is {LAB_ATLAS}, whose libraries have known holes. It is for the lab alone."
        yield ("atlas", "version"), message, "Take the line out."
