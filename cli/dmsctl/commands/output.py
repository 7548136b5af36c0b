"""Results go to standard output, and everything about the work in progress to standard error."""

import json
from typing import Any

from rich.console import Console

# No markup: users' text stays text.
results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
messages = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def notify(notice: str) -> None:
    messages.print(notice, style="yellow")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
