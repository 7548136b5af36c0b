"""Asking systemd about units."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from .process import run

_PROPERTIES = "ActiveState,SubState,UnitFileState,LoadState,NeedDaemonReload,NRestarts"
_ADMINS_FOLDERS = [Path(root, "systemd", name) for root in ("/etc", "/run") for name in ("system", "system.control")]


def states(names: Iterable[str]) -> dict[str, dict[str, str]]:
    if not (names := list(names)):
        return {}
    blocks = run("systemctl", "show", f"--property={_PROPERTIES}", "--", *names).stdout.strip().split("\n\n")
    return {
        name: dict(line.split("=", 1) for line in block.splitlines()) for name, block in zip(names, blocks, strict=True)
    }


def is_enabled(name: str) -> bool:
    """Unlike UnitFileState, this says the same before and after a missing or masked unit file is put back."""
    return Path(f"/etc/systemd/system/multi-user.target.wants/{name}.service").is_symlink()


def overrides(name: str) -> list[Path]:
    """Return what `systemctl edit` and `systemctl set-property` have laid over a service's file."""
    return [file for folder in _ADMINS_FOLDERS for file in sorted((folder / f"{name}.service.d").glob("*.conf"))]


def control(verb: str, name: str) -> dict[str, str]:
    """Return the unit's state afterwards."""
    done = run("systemctl", verb, name, check=False)
    return {**states([name])[name], **({"ActiveState": "failed"} if done.returncode else {})}


def log_of(name: str, lines: int = 30) -> str:
    """Return the end of a unit's log. Stack frames are left out, since they push the cause off the page."""
    text = run("journalctl", f"--unit={name}", "--lines=1000", "--output=cat", "--quiet", check=False).stdout
    kept = [line[:400] for line in text.splitlines() if line.strip() and not line.lstrip().startswith(("at ", "... "))]
    return "\n".join(f"    {line}" for line in kept[-lines:])
