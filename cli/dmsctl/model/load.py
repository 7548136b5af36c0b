"""From a file to a checked model, or to the list of all its mistakes."""

import os
from pathlib import Path

from dmsctl.model import (
    backup_rules,
    catalogue_rules,
    collection_rules,
    hue_rules,
    identity_rules,
    institution_rules,
    monitoring_rules,
    provider_rules,
    rules,
    site_rules,
    stream_rules,
    transfer_rules,
)
from dmsctl.model.document import Document, parse_document, read_document
from dmsctl.model.problems import Finding, InvalidFile, Unknown, suggest
from dmsctl.model.repair import Repair
from dmsctl.model.topology import Topology

OVERRIDES = "DMSCTL_SET"
"""The variable with YAML to lay over the file, for a CI job that must not edit it."""

MAX_HOSTS = 10_000
_MOST_COMPARISONS = 20_000  # to find what unknown names may have meant

_RULES = (
    rules.host_findings,
    provider_rules.findings,
    identity_rules.people_findings,
    institution_rules.findings,
    collection_rules.path_findings,
    collection_rules.member_findings,
    stream_rules.findings,
    hue_rules.findings,
)
_RULES_THAT_READ_FILES = (
    rules.file_findings,
    site_rules.findings,
    catalogue_rules.webhook_findings,
    transfer_rules.findings,
    monitoring_rules.findings,
    backup_rules.findings,
)
_PLACEMENT_RULES = (
    rules.placement_findings,
    provider_rules.reach_findings,
    identity_rules.sign_in_findings,
    collection_rules.placement_findings,
    catalogue_rules.placement_findings,
    transfer_rules.placement_findings,
    monitoring_rules.placement_findings,
)


def as_typed(file: Path, overrides: str | None) -> Document:
    document = read_document(file)
    if overrides and isinstance(document.data, dict):
        document.override(parse_document(Path(OVERRIDES), os.fsencode(overrides)))
    return document


def load(file: Path, overrides: str | None = None) -> Topology:
    document = as_typed(file, overrides)
    repair = Repair(document)
    if platform := repair.until_valid():
        topology, comparisons = Topology(platform), 0
        for path, message, advice in _findings(topology, file.parent, repair):
            if isinstance(advice, Unknown):
                affordable, comparisons = comparisons < _MOST_COMPARISONS, comparisons + len(advice.choices)
                advice = suggest(advice.word, advice.choices) if affordable else "Add it there, or correct the name."
            document.report(path, message, advice)
        if not document.problems:
            return topology
    raise InvalidFile(file, document.problems)


def _findings(topology: Topology, folder: Path, repair: Repair) -> list[Finding]:
    if (count := sum(entry.count or 1 for entry in topology.platform.hosts.values())) > MAX_HOSTS:
        return [(("hosts",), f"hosts makes {count:,} hosts.", f"There can be {MAX_HOSTS:,}.")]
    found = [finding for rule in _RULES for finding in rule(topology)]
    found += (finding for rule in _RULES_THAT_READ_FILES for finding in rule(topology, folder))
    if not repair.changed_placement:
        found += (finding for rule in _PLACEMENT_RULES for finding in rule(topology))
    return [finding for finding in found if not repair.explains(finding[0])]
