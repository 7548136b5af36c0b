"""The source files that a program of ours needs on a host."""

import ast
from pathlib import Path

from dmsctl.collection import COLLECTION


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
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            named = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            modules += [named / alias.name for alias in node.names] if named.is_dir() else [named]
    return [module.with_suffix(".py") for module in modules]
