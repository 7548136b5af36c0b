"""docs/settings.md. Its prose is written by hand, and each `<!-- keys of CLASS -->` is followed by a table."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from dmsctl.model.sections.section import Section
from dmsctl.reference.keys import Key, Shape, keys_of

_TABLE = re.compile(r"(?m)^<!-- keys of (\w+) -->\n(?:\|.*\n)*")


def with_current_tables(page: str) -> str:
    sections = {section.__name__: section for section in _kinds_of(Section)}
    tabled = [sections[name] for name in _TABLE.findall(page)]

    def table(match: re.Match[str]) -> str:
        rows = [("Key", "Kind", "Default", "Meaning"), *_rows(sections[match[1]], "", tabled)]
        head, *body = (f"| {' | '.join(row)} |\n" for row in rows)
        return "".join([f"<!-- keys of {match[1]} -->\n", head, "|---|---|---|---|\n", *body])

    return _TABLE.sub(table, page)


def _kinds_of(section: type[Section]) -> Iterator[type[Section]]:
    for subclass in section.__subclasses__():
        yield subclass
        yield from _kinds_of(subclass)


def _rows(section: type[Section], prefix: str, tabled: Collection[type]) -> Iterator[tuple[str, ...]]:
    """Leave out what has a table of its own."""
    for key in keys_of(section):
        if key.described_in is not section and key.described_in in tabled:
            continue
        shape, path = key.shape, prefix + key.name
        yield f"`{path}`", _kind(shape), _default(key), key.meaning.removesuffix(".")
        if not (shape.kind or shape.section):
            shape, path = shape.entries, f"{path}.NAME"
        if shape.section and shape.section not in tabled:
            yield from _rows(shape.section, f"{path}.", tabled)


def _kind(shape: Shape) -> str:
    if shape.kind:
        return shape.kind.name
    if shape.section:
        return "keys"
    return f"[{_kind(shape.entries)}]" if shape.is_list else f"NAME: {_kind(shape.entries)}"


def _default(key: Key) -> str:
    if key.default_in_words:
        return key.default_in_words
    if key.field.is_required():
        return "required"
    if key.default is None:
        return "" if key.field.validate_default else "none"
    return _as_yaml(key.default)


def _as_yaml(value: Any) -> str:
    if isinstance(value, list):
        return f"`[{', '.join(value)}]`"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"
