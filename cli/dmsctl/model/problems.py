"""Mistakes in an environment file."""

import difflib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from dmsctl.errors import BadInput

KeyPath = tuple[str | int, ...]

_MOST_LISTED = 60


@dataclass(frozen=True)
class Unknown:
    """In place of advice that takes a comparison with each choice, of which there may be thousands."""

    word: str
    choices: Collection[str]


Finding = tuple[KeyPath, str, str | Unknown]
"""Where a rule is broken, the message, and the advice."""


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    message: str
    advice: str


class InvalidFile(BadInput):
    def __init__(self, file: Path, problems: Iterable[Problem]) -> None:
        self.file = file
        self.problems = sorted(set(problems))
        super().__init__("\n".join(f"{file}:{p.line}: {p.message}\n  {p.advice}" for p in self.problems))


class Refused(ValueError):
    """Raised by a validator: the rest of a sentence that starts with the key, and what to do."""

    def __init__(self, predicate: str, advice: str, meant: str | None = None) -> None:
        super().__init__(predicate)
        self.predicate, self.advice, self.meant = predicate, advice, meant


def dotted(path: KeyPath) -> str:
    return ".".join(part for part in path if isinstance(part, str)) or "the file"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word.strip().lower(), list(choices), n=1, cutoff=0.7)), None)


def closest(word: str, choices: Iterable[str]) -> list[str]:
    """Return the five most alike, however little alike they are."""
    return difflib.get_close_matches(word, list(choices), n=5, cutoff=0)


def suggest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    if meant := nearest(word, choices):
        return f"Did you mean {meant}?"
    more = f", and {len(choices) - _MOST_LISTED} more" if len(choices) > _MOST_LISTED else ""
    return f"Choose from: {', '.join(choices[:_MOST_LISTED])}{more}."
