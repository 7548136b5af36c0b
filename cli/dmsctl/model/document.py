"""YAML as it was typed: every scalar stays text, and every key keeps its line.

The schema then decides what a value is, so `2.10` can be a version and `no` a language.
"""

import errno
import re
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from dmsctl.model.problems import InvalidFile, KeyPath, Problem, dotted
from dmsctl.model.syntax import CURLY_QUOTES_PROBLEM, ODD_SPACE, ODD_SPACE_PROBLEM, syntax_problem

MAX_BYTES = 4 << 20
MAX_VALUES = 200_000
MAX_DEPTH = 20
_LONGEST_KEY = 1024  # YAML's own limit, but for a key after a question mark
_TOO_MUCH = (
    f"The file passes {MAX_VALUES:,} values, 4 MB or {MAX_DEPTH} levels here.",
    "Aliases count as what they stand for.",
)

_NULL, _MERGE, _STANDARD_TAG = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge", "tag:yaml.org,2002:"
_IN_CURLY_QUOTES = re.compile("[\u201c\u201e\u2018\u201a].*[\u201c\u201d\u2018\u2019]")
_PROSE = ("title", "name", "description", "about", "text")
"""The ends of the keys whose values may well be a quotation."""


@dataclass
class Document:
    file: Path
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    overridden: dict[KeyPath, str] = field(default_factory=dict)
    misspelt: dict[KeyPath, str] = field(default_factory=dict)
    """What was typed, by the key that it is taken for."""

    def line_of(self, path: KeyPath) -> int:
        """Return the line of a key or, if it is absent, of the closest key above it."""
        typed = tuple(self.misspelt.get(above, above[-1]) for above in _down_to(path))
        return next((self.lines[above] for above in reversed(_down_to(typed)) if above in self.lines), 1)

    def override(self, other: Document) -> None:
        if other.problems or not isinstance(other.data, dict):
            raise InvalidFile(
                other.file, other.problems or [Problem(1, "This has no keys.", "Write it like {a: {b: c}}.")]
            )
        self._merge(self.data, other.data, (), str(other.file))

    def _merge(self, ours: dict[str, Any], theirs: dict[str, Any], path: KeyPath, source: str) -> None:
        for key, value in theirs.items():
            if isinstance(value, dict) and isinstance(ours.get(key), dict):
                self._merge(ours[key], value, (*path, key), source)
            elif value is None:
                ours.pop(key, None)
            else:
                ours[key], self.overridden[*path, key] = value, source

    def report(self, path: KeyPath, message: str, advice: str) -> None:
        advice += "".join(f" It is set in {self.overridden[at]}." for at in _down_to(path) if at in self.overridden)
        self.problems.append(Problem(self.line_of(path), message, advice))


def _down_to(path: KeyPath) -> list[KeyPath]:
    return [path[:length] for length in range(1, len(path) + 1)]


def read_bounded(file: Path) -> bytes:
    """A pipe or a device would never end."""
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "It is not a regular file", str(file))
    if status.st_size > MAX_BYTES:
        raise OSError(errno.EFBIG, "It is larger than 4 MB", str(file))
    return file.read_bytes()


def read_document(file: Path) -> Document:
    try:
        content = read_bounded(file)
    except OSError as error:
        problem = Problem(1, f"The file cannot be read: {error.strerror}.", "Is it the right file?")
        raise InvalidFile(file, [problem]) from None
    return parse_document(file, content)


def parse_document(file: Path, content: bytes) -> Document:
    document = Document(file)
    try:
        _refuse_excess(file, content)
        # A --- with nothing after it starts an empty document.
        roots = (root for root in yaml.compose_all(content, yaml.CSafeLoader) if root.tag != _NULL)
        root, second = next(roots, None), next(roots, None)
    except yaml.YAMLError as error:
        raise InvalidFile(file, [syntax_problem(error, content)]) from None
    if second:
        advice = "Take out the --- above it: the file is a single document."
        raise InvalidFile(file, [Problem(_line(second), "A second YAML document starts here.", advice)])
    document.data = {} if root is None else _Reader(document).value(root, ())
    return document


def _refuse_excess(file: Path, content: bytes) -> None:
    """Before anything is built, since libyaml composes recursively and would crash the interpreter."""
    depth = 0
    for count, event in enumerate(yaml.parse(content, yaml.CSafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        line = event.start_mark.line + 1 if event.start_mark else 1
        if depth > MAX_DEPTH:
            raise InvalidFile(file, [Problem(line, "Values are nested too deeply.", "Check the brackets.")])
        if count > 3 * MAX_VALUES:  # a value has at most a key, a start and an end
            raise InvalidFile(file, [Problem(line, *_TOO_MUCH)])


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.values = self.characters = 0

    def count(self, node: yaml.Node, values: int, depth: int = 0) -> None:
        self.values += values
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self.values > MAX_VALUES or self.characters > MAX_BYTES or depth > MAX_DEPTH:
            raise InvalidFile(self.document.file, [Problem(_line(node), *_TOO_MUCH)])

    def value(self, node: yaml.Node, path: KeyPath, depth: int = 0) -> Any:
        self.count(node, 1, depth)
        if not node.tag.startswith(_STANDARD_TAG) or "python" in node.tag or node.tag.endswith("binary"):
            self.complain(node, f"{dotted(path)} has the YAML tag {node.tag}.", "Put quotes around the value.")
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, path, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            self.document.lines |= {(*path, n): _line(item) for n, item in enumerate(node.value)}
            return [self.value(item, (*path, n), depth + 1) for n, item in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        if not node.style and _IN_CURLY_QUOTES.fullmatch(node.value) and not dotted(path).endswith(_PROSE):
            self.complain(node, *CURLY_QUOTES_PROBLEM)
            return node.value[1:-1]
        return None if node.tag == _NULL else node.value

    def mapping(self, node: yaml.MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: list[dict[str, Any]] = []
        for key, value in node.value:
            self.count(key, int(key.tag == _MERGE))
            if key.tag == _MERGE:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if isinstance(source, yaml.MappingNode):
                        merged.append(self.value(source, path, depth))
                    else:
                        self.complain(key, "<< merges something that has no keys.", "Point it at a section.")
            elif not isinstance(key, yaml.ScalarNode):
                self.complain(key, f"{dotted(path)} holds braces where a key belongs.", "Put quotes around text.")
            elif len(key.value) > _LONGEST_KEY:
                self.complain(key, f"{dotted(path)} has a key of {len(key.value):,} characters.", "Shorten it.")
            elif ODD_SPACE.search(key.value):
                self.complain(key, *ODD_SPACE_PROBLEM)
            elif key.value in own:
                first = self.document.lines[*path, key.value]
                message = f"{dotted((*path, key.value))} is given twice; the first is on line {first}."
                self.complain(key, message, "Keep one of them.")
            else:
                self.document.lines[*path, key.value] = _line(key)
                own[key.value] = self.value(value, (*path, key.value), depth)
        return {key: value for source in (*reversed(merged), own) for key, value in source.items()}

    def complain(self, node: yaml.Node, message: str, advice: str) -> None:
        self.count(node, 1)  # what is skipped can be repeated by aliases too
        self.document.problems.append(Problem(_line(node), message, advice))


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
