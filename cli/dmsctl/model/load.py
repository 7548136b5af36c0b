"""From a file to a checked model, or to the list of all its mistakes."""

from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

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
from dmsctl.model.problems import InvalidFile, KeyPath, Refused, dotted, nearest, suggest
from dmsctl.model.schema import Platform
from dmsctl.model.topology import Topology

OVERRIDES = "DMSCTL_SET"
"""The variable with YAML to lay over the file, for a CI job that must not edit it."""

_STAND_IN_DOMAIN = "example.org"


def as_typed(file: Path, overrides: str | None) -> Document:
    document = read_document(file)
    if overrides and isinstance(document.data, dict):
        document.override(parse_document(Path(OVERRIDES), overrides.encode()))
    return document


def load(file: Path, overrides: str | None = None) -> Topology:
    document = as_typed(file, overrides)
    repair = _Repair(document)
    if platform := repair.until_valid():
        topology = Topology(platform)
        findings = [*rules.file_findings(topology, file.parent), *rules.host_findings(topology)]
        findings += [*provider_rules.findings(topology), *identity_rules.people_findings(topology)]
        findings += [*collection_rules.path_findings(topology), *collection_rules.member_findings(topology)]
        findings += [*catalogue_rules.webhook_findings(topology, file.parent), *hue_rules.findings(topology)]
        findings += [*transfer_rules.findings(topology, file.parent), *backup_rules.findings(topology, file.parent)]
        findings += [*monitoring_rules.findings(topology, file.parent), *site_rules.findings(topology, file.parent)]
        findings += [*institution_rules.findings(topology), *stream_rules.findings(topology)]
        if not any(_shapes_placement(path) for path in repair.dropped):
            findings += [*rules.placement_findings(topology), *provider_rules.reach_findings(topology)]
            findings += [*identity_rules.sign_in_findings(topology), *collection_rules.placement_findings(topology)]
            findings += [*catalogue_rules.placement_findings(topology), *transfer_rules.placement_findings(topology)]
            findings += [*monitoring_rules.placement_findings(topology), *stream_rules.placement_findings(topology)]
            findings += institution_rules.placement_findings(topology)
        for path, message, advice in findings:
            if not repair.explains(path):
                document.report(path, message, advice)
        if not document.problems:
            return topology
    raise InvalidFile(file, document.problems)


def _shapes_placement(path: KeyPath) -> bool:
    return path[0] == "hosts" and (len(path) < 3 or path[2] in ("services", "count"))


class _Repair:
    """Reports each bad value, then mends or drops it, so that the rules can still check the rest."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.dropped: list[KeyPath] = []

    def until_valid(self) -> Platform | None:
        while True:
            try:
                return Platform.model_validate(self.document.data)
            except ValidationError as invalid:
                # Misspelt keys go first, as they explain missing ones; list items go from the end.
                errors = sorted(invalid.errors(), key=lambda error: error["type"] != "missing")[::-1]
            if not all([self._handle(error) for error in errors]):  # noqa: C419 (every error is reported)
                return None

    def explains(self, path: KeyPath) -> bool:
        """Say whether a finding may only follow from what was dropped."""
        if ("provider",) in self.dropped:
            return path[0] in ("hosts", "openstack", "operators")
        if path[0] == "users" and len(path) == 4 and {("project",), ("organizations", path[3])} & {*self.dropped}:
            return True
        if path[0] == "streams" and len(path) == 3:
            return any(gone[0] in ("collections", "users") for gone in self.dropped)
        if path[:2] == ("institution", "organizations") and {("project",), ("organizations", path[2])} & {
            *self.dropped
        }:
            return True
        if path[0] == "transfers" and len(path) == 3:
            return any(gone[0] in ("hpc", "sources", "users") and len(gone) < 3 for gone in self.dropped)
        if path[0] in ("collections", "sources") and len(path) == 4:
            return any(gone[0] in ("project", "organizations", "users") and len(gone) < 3 for gone in self.dropped)
        if path[:2] == ("monitoring", "mail") and any(gone[0] in ("users", "site") for gone in self.dropped):
            return True
        if path[0] == "webhooks" and len(path) == 4:
            return any(gone[0] == "collections" and len(gone) < 3 for gone in self.dropped)
        return any(gone[: len(path)] == path for gone in self.dropped if gone[0] != "ckan")

    def _handle(self, error: ErrorDetails) -> bool:
        path = tuple(part for part in error["loc"] if part != "[key]")
        if not path:
            self.document.report(path, "The file has no keys.", "Start from the file that dmsctl init writes.")
            return False
        parent, key = self._at(path[:-1]), path[-1]
        if isinstance(parent, str) and key:  # one text with several values in it
            self._report(path[:-1], error)
            self._drop(path[:-1], self._at(path[:-2]))
            return True
        if isinstance(parent, str):  # one value that stands for a list
            parent = self._at(path[:-2])[path[-2]] = [parent]
        if error["type"] == "missing":
            return self._handle_missing(path, parent)
        if parent is None or (isinstance(parent, dict) and key not in parent):
            self._report(path, error)  # inside something that is dropped already
        elif error["type"] == "extra_forbidden":
            self._handle_unknown_key(path, parent)
        elif error["type"] == "too_short" and self.dropped:
            return False
        elif (meant := self._report(path, error)) and error["loc"][-1] != "[key]":
            parent[key] = meant
        else:
            self._drop(path, parent)
        return True

    def _handle_missing(self, path: KeyPath, parent: Any) -> bool:
        if isinstance(parent, dict) and path[-1] in parent:
            return True  # it was misspelt
        if path not in self.dropped:
            self.document.report(path, f"{dotted(path)} is missing.", "Add it; docs/settings.md has an example.")
        if path == ("domain",):
            parent["domain"] = _STAND_IN_DOMAIN
        elif len(path) > 1 and isinstance(holder := self._at(path[:-2]), dict) and path[-2] in holder:
            self._drop(path[:-1], holder)
        return path != ("hosts",)

    def _handle_unknown_key(self, path: KeyPath, parent: dict[str, Any]) -> None:
        key, known = str(path[-1]), _keys_at(path[:-1])
        advice = suggest(key, known)
        if ":" in key:
            advice = "Put a space after the colon."
        elif parent[key] is None and not nearest(key, known):
            advice = f"Inside braces, text with a comma needs quotes. {advice}"
        self.document.report(path, f"{dotted(path)} is not a known key.", advice)
        if (meant := nearest(key, known)) and meant not in parent:
            parent[meant] = parent.pop(key)
            for old in [old for old in self.document.lines if old[: len(path)] == path]:
                self.document.lines[*path[:-1], meant, *old[len(path) :]] = self.document.lines[old]
        else:
            self._drop(path, parent)

    def _report(self, path: KeyPath, error: ErrorDetails) -> str | None:
        """Report a bad value, and return the value that was probably meant."""
        refusal = error.get("ctx", {}).get("error")
        if not isinstance(refusal, Refused):
            refusal = _wrong_shape(error)
        self.document.report(path, f"{dotted(path)} {refusal.predicate}.", refusal.advice)
        return refusal.meant

    def _drop(self, path: KeyPath, parent: Any) -> None:
        del parent[path[-1]]
        self.dropped.append(path)

    def _at(self, path: KeyPath) -> Any:
        value = self.document.data
        for part in path:
            value = value.get(part) if isinstance(value, dict) else None
        return value


def _wrong_shape(error: ErrorDetails) -> Refused:
    if error["type"] == "list_type":
        return Refused("must be a list", "Write it like [a, b].")
    if error["type"] == "too_short" or error["input"] is None:
        return Refused("is empty", "Add at least one entry, indented below it.")
    return Refused("must have keys", "Write key: value pairs indented below it, with no dash in front.")


def _keys_at(path: KeyPath) -> list[str]:
    model: Any = Platform
    for part in path:
        if part in getattr(model, "model_fields", ()):
            model = model.model_fields[part].annotation
        else:  # a name that the operator chose
            model = get_args(model)[1]
        if type(None) in get_args(model):
            model = get_args(model)[0]
    assert issubclass(model, BaseModel)
    return list(model.model_fields)
