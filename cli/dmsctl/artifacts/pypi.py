"""Python packages, through uv and its index settings."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from uv import find_uv_bin

from dmsctl.process import run


def resolve(
    requirements: Iterable[str], overrides: Iterable[str], preferred: list[str], python: str, scratch: Path
) -> list[str]:
    """Return the lines of a requirements file with hashes. Packages from local paths are left out."""
    resolved = _write(scratch / "resolved.txt", preferred)  # uv keeps the versions that it finds here
    run(
        *(find_uv_bin(), "pip", "compile", "--quiet", _write(scratch / "wanted.txt", requirements)),
        *("--overrides", _write(scratch / "overrides.txt", overrides), "--output-file", resolved),
        *("--python-version", python, "--python-platform", "x86_64-manylinux_2_35"),
        *("--generate-hashes", "--no-header", "--no-annotate"),
        cwd=scratch,
    )
    entries = re.split(r"(?m)^(?=\S)", resolved.read_text())
    return [line for entry in entries if "file://" not in entry for line in entry.splitlines()]


def install(locked: list[str], local: Iterable[Path], python: Path, scratch: Path) -> None:
    run(
        *(find_uv_bin(), "pip", "install", "--quiet", f"--python={python}", "--no-deps", "--compile-bytecode"),
        f"--requirement={_write(scratch / 'locked.txt', locked)}",
        *local,
        cwd=scratch,
    )


def install_beside(locked: list[str], python: str, target: Path, scratch: Path) -> None:
    """Put wheels in a folder, for a Python that does not run on the controller."""
    run(
        *(find_uv_bin(), "pip", "install", "--quiet", f"--target={target}", "--no-deps", "--only-binary=:all:"),
        *(f"--python={sys.executable}", f"--python-version={python}", "--python-platform=x86_64-manylinux_2_17"),
        *("--require-hashes", f"--requirement={_write(scratch / 'locked.txt', locked)}"),
        cwd=scratch,
    )


def _write(file: Path, lines: Iterable[str]) -> Path:
    file.write_text("".join(f"{line}\n" for line in lines))
    return file
