"""Vault is one program: conda-forge's build of it, or the one in HashiCorp's own zip."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

from dmsctl.artifacts.archive import FromArchive, download
from dmsctl.artifacts.jvm import FromConda
from dmsctl.artifacts.recipe import Lock, Recipe
from dmsctl.errors import Failure
from dmsctl.model.sections.components import Vault


@dataclass
class _FromZip(FromArchive):
    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        file, root = download(self.archive, self.folder, scratch), scratch / "release"
        try:
            with zipfile.ZipFile(file) as archive:
                Path(archive.extract(self.landmark, root)).chmod(0o755)
        except zipfile.BadZipFile, KeyError:
            raise Failure(f"{file.name} is not a Vault release: a zip with the program {self.landmark}.") from None
        return root


def vault_recipe(settings: Vault, folder: Path, cache: Path) -> Recipe:
    if settings.archive:
        return _FromZip("vault", settings.version, settings.archive, folder, "vault")
    return FromConda("vault", settings.version, cache, "vault", "bin", ())
