"""An apt whose lists and downloads are its own, so that the host's stay as they are."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .process import Refusal, run


class Step(NamedTuple):
    package: str
    installed: str
    """The version that is there now, if any."""
    version: str
    """Empty for a removal."""


@contextmanager
def private_apt(settings: Mapping[str, str]) -> Iterator[tuple[Path, list[str]]]:
    """Yield a folder that is removed afterwards, and the options that keep apt to it. Settings may name {folder}."""
    with tempfile.TemporaryDirectory(prefix="dms-apt-", dir="/var/tmp") as name:  # /tmp may be memory
        (folder := Path(name)).chmod(0o755)  # apt fetches as an account of its own
        for part in ("lists/partial", "cache/archives/partial", "empty"):
            (folder / part).mkdir(parents=True)
        every = {
            "Dir::State::Lists": "{folder}/lists",
            "Dir::Cache": "{folder}/cache",
            "Dir::Cache::Archives": "{folder}/cache/archives",
            "APT::Get::Always-Include-Phased-Updates": "true",
            **settings,
        }
        lines = [f'{key} "{value.format(folder=folder)}";' for key, value in every.items()]
        lines += [f"#clear APT::Update::{hook};" for hook in ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")]
        (folder / "apt.conf").write_text("\n".join([*lines, ""]))
        yield folder, ["--config-file", str(folder / "apt.conf")]


def steps_of(*command: str) -> list[Step]:
    """Return what an apt-get command would install and remove."""
    done = run(*command, "--simulate", check=False)
    if done.returncode:  # which dependencies are unmet is on standard output
        unmet = done.stdout.partition("unmet dependencies:\n")[2]
        raise Refusal(f"apt finds no way to install the packages:\n{unmet}{done.stderr.strip()}")
    plan = done.stdout
    return [Step(*found) for found in re.findall(r"(?m)^(?:Inst|Remv) (\S+)(?: \[(\S+)\])?(?: \((\S+))?", plan)]


def file_of(package: str) -> str:
    """Without the version, whose colon would have to be escaped in one place and not in another."""
    return f"{package}.deb"
