"""Mistakes in where Hue comes from."""

from collections.abc import Iterator

from dmsctl.model.problems import Finding
from dmsctl.model.topology import Topology


def findings(topology: Topology) -> Iterator[Finding]:
    hue = topology.platform.hue
    if "version" in hue.model_fields_set:
        yield ("hue", "version"), "hue.version chooses nothing.", "Put the version in hue.image, after a colon."
    if hue.image and hue.archive:
        yield ("hue", "archive"), "hue.archive is set together with hue.image.", "Keep one of them."
