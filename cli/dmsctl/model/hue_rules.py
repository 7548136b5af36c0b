"""Mistakes in where Hue comes from."""

from collections.abc import Iterator

from dmsctl.model.rules import Finding
from dmsctl.model.topology import Topology


def findings(topology: Topology) -> Iterator[Finding]:
    hue = topology.platform.hue
    if "version" in hue.model_fields_set:
        yield ("hue", "version"), "hue.version chooses nothing.", "Put the version in hue.image, after a colon."
    if hue.image and hue.archive:
        yield ("hue", "archive"), "hue.archive is set together with hue.image.", "Keep one of them."
    for host in topology.running("hue")[:1] if not (hue.image or hue.archive) else ():
        advice = "Set hue.image to gethue/hue:4.12.0 or newer, or hue.archive to a build of your own."
        yield ("hosts", host.key, "services"), "hue has no default release.", advice
