"""The source files that a program of ours needs on a host."""

import re
from pathlib import Path

from dmsctl.collection import COLLECTION

# Parsing would take longer than the rest of a task, and these are our own, formatted files.
_RELATIVE_IMPORT = re.compile(r"(?m)^ *from (\.+)([\w.]*) import (\([^)]*|[^#\n]*)")


def files_of(entry: str, name: str) -> dict[str, dict[str, str]]:
    return {f"/usr/local/lib/dms/{name}/{path}": {"content": text} for path, text in sources_of(entry).items()}


def sources_of(entry: str) -> dict[str, str]:
    """Return a module and all that it imports relatively, as the package `dms`."""
    found: dict[Path, str] = {}
    waiting = [COLLECTION / entry]
    while waiting:
        if (file := waiting.pop()) not in found:
            found[file] = file.read_text()
            waiting += _imported_by(file, found[file])
    return {f"dms/{file.relative_to(COLLECTION)}": text for file, text in sorted(found.items())}


def _imported_by(file: Path, source: str) -> list[Path]:
    modules = []
    for dots, module, names in _RELATIVE_IMPORT.findall(source):
        named = file.parents[len(dots) - 1].joinpath(*module.split("."))
        modules += [named / name for name in re.findall(r"(?<!as )\b(?!as\b)\w+", names)] if named.is_dir() else [named]
    return [module.with_suffix(".py") for module in modules]
