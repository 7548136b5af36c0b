"""Results go to standard output, and everything about the work in progress to standard error."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from rich.console import Console

from dmsctl.errors import BadInput, Failure

# No markup: users' text stays text.
results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
messages = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def notify(notice: str) -> None:
    messages.print(notice, style="yellow")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def confirm(losses: Iterable[str], yes: bool) -> None:
    messages.print("This deletes for good:", style="bold")
    for loss in losses:
        messages.print(f"  {loss}")
    if yes:
        return
    messages.print("Go on? [y/N] ", end="")
    if not (answer := sys.stdin.readline()):
        raise BadInput("\nThere is nobody to answer, so nothing was deleted.\n  A script passes --yes.")
    if answer.strip().lower() not in ("y", "yes"):
        raise Failure("Nothing was deleted.")


def length_of_time(seconds: float) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    unit, size = next(((unit, size) for unit, size in units if seconds >= 2 * size), ("second", 1))
    return counted(round(seconds / size), unit)
