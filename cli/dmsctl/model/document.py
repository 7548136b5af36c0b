"""YAML as it was typed: every scalar stays text, and every key keeps its line.

The schema then decides what a value is, so `2.10` can be a version and `no` a language.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from dmsctl.model.problems import InvalidFile, KeyPath, Problem, dotted

MAX_BYTES = 4 << 20
MAX_VALUES = 200_000
MAX_DEPTH = 20

_NULL, _MERGE, _STANDARD_TAG = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge", "tag:yaml.org,2002:"
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u3000]")
_SYNTAX_ADVICE = "Check the indentation and brackets, and put quotes around text that holds ': ' or starts with a sign."


@dataclass
class Document:
    file: Path
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    overridden: dict[KeyPath, str] = field(default_factory=dict)

    def line_of(self, path: KeyPath) -> int:
        """Return the line of a key or, if it is absent, of the closest key above it."""
        return next((self.lines[path[:n]] for n in range(len(path), 0, -1) if path[:n] in self.lines), 1)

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
        advice += "".join(f" It is set in {source}." for at, source in self.overridden.items() if path[: len(at)] == at)
        self.problems.append(Problem(self.line_of(path), message, advice))


def read_document(file: Path) -> Document:
    if file.stat().st_size > MAX_BYTES:
        raise InvalidFile(file, [Problem(1, "The file is larger than 4 MB.", "Is it the right file?")])
    return parse_document(file, file.read_bytes())


def parse_document(file: Path, content: bytes) -> Document:
    document = Document(file)
    try:
        _refuse_deep_nesting(file, content)
        root = yaml.compose(content, yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise InvalidFile(file, [_syntax_problem(error, content)]) from None
    document.data = {} if root is None else _Reader(document).value(root, ())
    return document


def _refuse_deep_nesting(file: Path, content: bytes) -> None:
    # libyaml composes recursively and would crash the interpreter.
    depth = 0
    for event in yaml.parse(content, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH and event.start_mark:
            problem = Problem(event.start_mark.line + 1, "Values are nested too deeply.", "Check the brackets.")
            raise InvalidFile(file, [problem])


def _syntax_problem(error: yaml.YAMLError, content: bytes) -> Problem:
    if isinstance(error, yaml.reader.ReaderError):
        line = content.count(b"\n", 0, error.position) + 1
        return Problem(line, f"This is not plain UTF-8 text: {error.reason}.", "Save the file as UTF-8.")
    assert isinstance(error, yaml.MarkedYAMLError) and error.problem_mark
    line = error.problem_mark.line + 1
    lines = content.decode(errors="replace").splitlines()
    text = "".join(lines[line - 1 : line])
    if "\t" in text[: len(text) - len(text.lstrip())]:
        return Problem(line, "This line is indented with a tab.", "Indent with spaces.")
    for number, text in reversed(list(enumerate(lines[:line], 1))[-3:]):  # the parser often notices a line late
        if _ODD_SPACE.search(text):
            return Problem(number, "This line holds a non-breaking or invisible space.", "Type ordinary spaces.")
        if text.startswith("```"):
            return Problem(number, "This line is a Markdown fence.", "Take the lines with ``` out.")
    context = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    return Problem(line, f"This is not valid YAML: {error.problem}{context}.", _SYNTAX_ADVICE)


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.values = 0

    def value(self, node: yaml.Node, path: KeyPath, depth: int = 0) -> Any:
        self.values += 1
        if self.values > MAX_VALUES or depth > MAX_DEPTH:
            problem = Problem(_line(node), "Aliases expand to too many values.", "Write the values out.")
            raise InvalidFile(self.document.file, [problem])
        if not node.tag.startswith(_STANDARD_TAG) or "python" in node.tag or node.tag.endswith("binary"):
            self.complain(node, f"{dotted(path)} has the YAML tag {node.tag}.", "Put quotes around the value.")
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, path, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            self.document.lines |= {(*path, n): _line(item) for n, item in enumerate(node.value)}
            return [self.value(item, (*path, n), depth + 1) for n, item in enumerate(node.value)]
        return None if node.tag == _NULL else node.value

    def mapping(self, node: yaml.MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if key.tag == _MERGE:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if isinstance(source, yaml.MappingNode):
                        merged = self.value(source, path, depth) | merged
                    else:
                        self.complain(key, "<< merges something that has no keys.", "Point it at a section.")
            elif not isinstance(key, yaml.ScalarNode):
                self.complain(key, f"{dotted(path)} holds braces where a key belongs.", "Put quotes around text.")
            elif _ODD_SPACE.search(key.value):
                self.complain(key, "This line holds a non-breaking or invisible space.", "Type ordinary spaces.")
            elif key.value in own:
                first = self.document.lines[*path, key.value]
                message = f"{dotted((*path, key.value))} is given twice; the first is on line {first}."
                self.complain(key, message, "Keep one of them.")
            else:
                self.document.lines[*path, key.value] = _line(key)
                own[key.value] = self.value(value, (*path, key.value), depth)
        return merged | own

    def complain(self, node: yaml.Node, message: str, advice: str) -> None:
        self.document.problems.append(Problem(_line(node), message, advice))


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
