"""Asking systemd about units."""

from __future__ import annotations

from collections.abc import Iterable

from .process import run

_PROPERTIES = "ActiveState,SubState,UnitFileState,LoadState,NeedDaemonReload,NRestarts"


def states(names: Iterable[str]) -> dict[str, dict[str, str]]:
    if not (names := list(names)):
        return {}
    blocks = run("systemctl", "show", f"--property={_PROPERTIES}", "--", *names).stdout.strip().split("\n\n")
    return {
        name: dict(line.split("=", 1) for line in block.splitlines()) for name, block in zip(names, blocks, strict=True)
    }


def control(verb: str, name: str) -> dict[str, str]:
    """Return the unit's state afterwards."""
    done = run("systemctl", verb, name, check=False)
    return {**states([name])[name], **({"ActiveState": "failed"} if done.returncode else {})}


def log_of(name: str, lines: int = 30) -> str:
    """Return the end of a unit's log. Stack frames are left out, since they push the cause off the page."""
    text = run("journalctl", f"--unit={name}", "--lines=1000", "--output=cat", "--quiet", check=False).stdout
    kept = [line[:400] for line in text.splitlines() if line.strip() and not line.lstrip().startswith(("at ", "... "))]
    return "\n".join(f"    {line}" for line in kept[-lines:])
