"""From what was typed to a model, past every bad value."""

from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from dmsctl.model.document import MAX_DEPTH, Document
from dmsctl.model.problems import KeyPath, Refused, dotted, nearest, suggest
from dmsctl.model.schema import Platform

_STAND_IN_DOMAIN = "example.org"


class Repair:
    """Reports each bad value, then mends or drops it, so that the rules can still check the rest."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.dropped: set[KeyPath] = set()
        self._damaged: set[KeyPath] = set()
        """What was dropped, and all that is above it."""
        self._lost_names: set[str | int] = set()
        """The sections that were dropped, or that lost a whole entry."""

    def until_valid(self) -> Platform | None:
        for _ in range(MAX_DEPTH):  # a round uncovers what lies one level below a misspelt key
            try:
                return Platform.model_validate(self.document.data)
            except ValidationError as invalid:
                # Misspelt keys go first, as they explain missing ones; list items go from the end.
                errors = sorted(invalid.errors(), key=lambda error: error["type"] != "missing")[::-1]
            if not all([self._handle(error) for error in errors]):  # noqa: C419 (every error is reported)
                break
        return None

    def explains(self, path: KeyPath) -> bool:
        """Say whether a finding may only follow from what was dropped."""
        if ("provider",) in self.dropped:
            return path[0] in ("hosts", "openstack", "operators")
        match path:
            case ("users", _, _, name) | ("institution", "organizations", name) if ("project",) in self.dropped or (
                "organizations",
                name,
            ) in self.dropped:
                return True
            case "streams", _, _:
                return bool({("collections",), ("users",)} & self._damaged)
            case "transfers", _, _:
                return bool({"hpc", "sources", "users"} & self._lost_names)
            case "collections" | "sources", _, _, _:
                return bool({"project", "organizations", "users"} & self._lost_names)
            case "webhooks", _, _, _:
                return "collections" in self._lost_names
            case ("monitoring", "mail", *_) if {("users",), ("site",)} & self._damaged:
                return True
        return path in self._damaged and path[0] != "ckan"

    @property
    def changed_placement(self) -> bool:
        return any(path[0] == "hosts" and (len(path) < 3 or path[2] in ("services", "count")) for path in self.dropped)

    def _handle(self, error: ErrorDetails) -> bool:
        path = tuple(part for part in error["loc"] if part != "[key]")
        if not path:
            self.document.report(path, "The file has no keys.", "Start from the file that dmsctl init writes.")
            return False
        parent, key = self._at(path[:-1]), path[-1]
        if isinstance(parent, dict) and isinstance(key, int):  # keys by name that stand for a list
            path = (*path[:-1], key := list(parent)[key])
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
        meant, advice = nearest(key, known), suggest(key, known)
        if ":" in key:
            advice = "Put a space after the colon."
        elif parent[key] is None and not meant:
            advice = f"Inside braces, text with a comma needs quotes. {advice}"
        self.document.report(path, f"{dotted(path)} is not a known key.", advice)
        if meant and meant not in parent:
            parent[meant] = parent.pop(key)
            self.document.misspelt[*path[:-1], meant] = key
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
        self.dropped.add(path)
        self._damaged.update(path[:length] for length in range(1, len(path) + 1))
        if len(path) < 3:
            self._lost_names.add(path[0])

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
