"""Results go to standard output, and progress to standard error. Names are other people's text."""

import json
import sys
from collections.abc import Sequence
from typing import Any

Transfer = dict[str, Any]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def result(document: Any, as_json: bool, *lines: str) -> None:
    print(json.dumps(document, indent=2) if as_json else "\n".join(map(printable, lines)))


def size_of(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if count < 1000 or unit == "TiB":
            break
        count /= 1024
    return f"{count:.3g} {unit}"


def files_of(transfer: Transfer) -> str:
    return f"{transfer['copied'] + transfer['skipped']}/{transfer['files']} files"


def summary(transfer: Transfer) -> list[str]:
    words = {"copied": "copied", "skipped": "already there", "failed": "failed", "left_out": "left out"}
    counts = [f"{transfer[key]} {word}" for key, word in words.items() if transfer[key] or key == "copied"]
    failures = [f"  {failure['path']}: {failure['cause']}" for failure in transfer["failures"]]
    return [
        f"{transfer['id']} is {transfer['state']}: {', '.join(counts)}, {size_of(transfer['bytes_done'])}.",
        *(failures or ([f"  {transfer['cause']}"] if transfer["cause"] else [])),
        *(f"  {path}: Left out, as a link or a special file." for path in transfer["left_out_paths"]),
    ]


def table(heading: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (heading, *rows)]
