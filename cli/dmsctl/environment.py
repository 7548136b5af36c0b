"""An environment: a folder with platform.yml, its ID, its secrets and its lock files."""

import hashlib
import os
import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
lazy import uuid

lazy from platformdirs import user_state_path

from dmsctl.errors import BadInput
from dmsctl.model.load import OVERRIDES, load
from dmsctl.model.problems import suggest
from dmsctl.model.schema import Platform
from dmsctl.model.topology import Topology
lazy from dmsctl.atomic import write_atomically

FILE_NAME = "platform.yml"
INVENTORIES = Path("inventories")
_MISNAMED = "platform.y*ml*"  # .yaml, and the .yml.txt of a Windows editor


@dataclass(frozen=True)
class Environment:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def file(self) -> Path:
        return self.folder / FILE_NAME

    @property
    def handle(self) -> str:
        """What to type after -e."""
        return shlex.quote(self.name if self.folder == INVENTORIES / self.name else str(self.folder))

    @property
    def place(self) -> str:
        """Tells this folder from others on this machine, also before it has an ID."""
        return hashlib.sha256(bytes(self.folder.resolve())).hexdigest()[:8]

    @property
    def scratch(self) -> Path:
        """This user's working files for the environment. All can be made again."""
        return user_state_path("dmsctl") / self.place

    @cached_property
    def topology(self) -> Topology:
        return load(self.file, os.environ.get(OVERRIDES))

    @property
    def platform(self) -> Platform:
        return self.topology.platform

    @property
    def id_file(self) -> Path:
        return self.folder / "environment.id"

    @property
    def id(self) -> str | None:
        """The mark on all that this environment made. The first `apply` draws it."""
        if not self.id_file.exists():
            return None
        known, name = _read_id(self.id_file)
        original = self.folder.resolve().parent / name / self.id_file.name
        if name != self.name and original.exists() and _read_id(original)[0] == known:
            raise BadInput(
                f"{self.folder} is a copy of {name} with its ID, so it would act on {name}'s hosts.\n"
                "  To make it an environment of its own, delete its environment.id and secrets.vault."
            )
        return known

    def ensure_id(self) -> str:
        if not (known := self.id):
            write_atomically(self.id_file, f"{(known := uuid.uuid4().hex)} {self.name}\n".encode())
        return known


def _read_id(file: Path) -> tuple[str, str]:
    """Return the ID, and the name of the folder that it was drawn for."""
    known, _, name = file.read_text(encoding="utf-8-sig").strip().partition(" ")
    if not re.fullmatch("[0-9a-f]{32}", known):
        raise BadInput(f"{file} is damaged.\n  Take it from version control.")
    return known, name


def environment_names(file_pattern: str = FILE_NAME) -> list[str]:
    return sorted({file.parent.name for file in INVENTORIES.glob(f"*/{file_pattern}", case_sensitive=False)})


def find_environment(name_or_path: str | None) -> Environment:
    known = environment_names() or environment_names(_MISNAMED)
    advice = suggest(name_or_path or "", known) if known else "Make one with: dmsctl init NAME"
    if not name_or_path:
        if len(known) != 1:
            raise BadInput(f"Name an environment with -e.\n  {advice}")
        name_or_path = known[0]
    path = Path(name_or_path)
    places = [path] if "/" in name_or_path or name_or_path in (".", "..") else [INVENTORIES / path, path]
    for place in places:
        folder = place.parent if place.name == FILE_NAME else place
        if (folder / FILE_NAME).exists():
            return Environment(folder)
    for place in places:
        if other := place if place.is_file() else next(place.glob(_MISNAMED, case_sensitive=False), None):
            raise BadInput(f"{other} is not named {FILE_NAME}.\n  Rename it, in a folder with the environment's name.")
    raise BadInput(f"There is no {FILE_NAME} in {' or '.join(map(str, places))}.\n  {advice}")
