"""Results go to standard output, and everything about the work in progress to standard error."""

import json
import sys
from collections.abc import Iterable
from textwrap import shorten
from typing import Any

from rich.console import Console
from rich.text import Text

from dmsctl.errors import BadInput, Failure

# No markup: users' text stays text.
results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
messages = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_LONGEST_REASON = 300  # --json has all of it


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def notify(notice: str) -> None:
    messages.print(notice, style="yellow")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def print_changes(changes: list[dict[str, str]]) -> None:
    for host in dict.fromkeys(change["host"] for change in changes):
        results.print(host, style="bold")
        for change in (change for change in changes if change["host"] == host):
            results.print(Text.assemble((f"  {change['action']:8}", "yellow"), change["resource"], _differs(change)))
            # A new file's diff is the whole file, and a first plan would drown in them.
            for line in change.get("diff", "").splitlines() if change["action"] == "update" else ():
                results.print(f"          {line}", style=_DIFF_STYLES.get(line[0]))


def print_not_compared(entries: list[dict[str, str]]) -> None:
    for entry in entries:
        notify(f"Not compared: {entry['resource']} on {entry['host']}. {entry['cause']}")


def _differs(change: dict[str, str]) -> Text:
    return Text(f" ({shorten(change['differs'], _LONGEST_REASON)})" if "differs" in change else "", style="dim")


def announce(interruptions: list[str], yes: bool) -> None:
    """Say what clients will notice, and ask if a person is there. No data is at stake, so a script goes on."""
    for sentence in interruptions:
        notify(sentence)
    if not interruptions:
        messages.print("No service is interrupted.")
    elif not yes and sys.stdin.isatty():
        messages.print("Go on? [y/N] ", end="")
        if not _is_yes(sys.stdin.readline()):
            raise Failure("Nothing was changed.")


def _is_yes(answer: str) -> bool:
    return answer.strip().lower() in ("y", "yes")


def confirm(losses: Iterable[str], yes: bool) -> None:
    messages.print("This deletes for good:", style="bold")
    for loss in losses:
        messages.print(f"  {loss}")
    if yes:
        return
    messages.print("Go on? [y/N] ", end="")
    if not (answer := sys.stdin.readline()):
        raise BadInput("\nThere is nobody to answer, so nothing was deleted.\n  A script passes --yes.")
    if not _is_yes(answer):
        raise Failure("Nothing was deleted.")


def length_of_time(seconds: float) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    unit, size = next(((unit, size) for unit, size in units if seconds >= 2 * size), ("second", 1))
    return counted(round(seconds / size), unit)
