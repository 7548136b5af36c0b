"""CKAN with a Python of its own, so that the release is the same on every host system."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dmsctl.artifacts import conda, pypi
from dmsctl.artifacts.archive import download
from dmsctl.artifacts.recipe import Lock, Recipe, sha256_of
from dmsctl.collection import COLLECTION
from dmsctl.model.ckan_files import read_extension
from dmsctl.model.sections.components import Ckan

PYTHON = "3.12"

# PyPI has only their source. uWSGI has an interpreter linked in, and the library must be of that very version.
_BUILT = [f"python={PYTHON}.12", "uwsgi ==2.0.31 py312*_2", "libmagic", "psycopg2"]
_EXTENSIONS = ["ckanext-dcat==2.4.4", "ckanext-scheming==3.1.0", "ckanext-xloader==2.6.0"]
_OVERRIDES = [
    "certifi",
    "idna",
    "urllib3",
    "psycopg2; python_version < '0'",
]  # xloader's pins clash with CKAN's
_OUR_EXTENSIONS = [COLLECTION / "extensions" / name for name in ("ckanext-dms", "ckanext-dms-oauth2")]
_DECLARATIONS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_LITTER = (".git", ".venv", "__pycache__", "build", "*.egg-info", ".*_cache", "node_modules")


@dataclass
class CkanRecipe(Recipe):
    settings: Ckan
    folder: Path
    cache: Path

    def __post_init__(self) -> None:
        self.name, self.version = "ckan", self.settings.version
        extensions = [*_OUR_EXTENSIONS, *(read_extension(self.folder, text) for text in self.settings.extensions)]
        self.published = [extension for extension in extensions if isinstance(extension, str)]
        self.local = [extension for extension in extensions if isinstance(extension, Path)]

    def request(self) -> Any:
        declared = [
            sha256_of(file)
            for source in self.local
            for file in (source, *(source / name for name in _DECLARATIONS))
            if file.is_file()
        ]
        archive = self.settings.archive and self.settings.archive.sha256
        return [_BUILT, _EXTENSIONS, _OVERRIDES, self.published, declared, archive]

    def ingredients(self) -> Any:
        return [_hashes(source) for source in self.local]

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        own_ckan = self._own_ckan(scratch)
        ckan = f"ckan[requirements] @ {own_ckan[0].as_uri()}" if own_ckan else f"ckan[requirements]=={self.version}"
        wanted = [
            ckan,
            *_EXTENSIONS,
            *self.published,
            *(copy.as_uri() for copy in _copies(self.local, scratch)),
        ]
        return {
            "conda": shipped.get("conda") or conda.resolve(_BUILT, self.cache),
            "pypi": pypi.resolve(wanted, _OVERRIDES, shipped.get("pypi", []), PYTHON, scratch),
        }

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        root = scratch / "release"
        conda.install(lock["conda"], root, prefix, self.cache)
        local = [*self._own_ckan(scratch), *_copies(self.local, scratch)]
        pypi.install(lock["pypi"], local, root / "bin" / "python", scratch)
        for unused in ("include", "share/doc", "share/man"):
            shutil.rmtree(root / unused, ignore_errors=True)
        (root / "solr-schema.xml").symlink_to(f"lib/python{PYTHON}/site-packages/ckan/config/solr/schema.xml")
        return root

    def _own_ckan(self, scratch: Path) -> list[Path]:
        return [download(self.settings.archive, self.folder, scratch)] if self.settings.archive else []


def _hashes(source: Path) -> Any:
    if source.is_file():
        return sha256_of(source)
    return {path.name: _hashes(path) for path in source.iterdir() if not any(map(path.match, _LITTER))}


def _copies(sources: list[Path], scratch: Path) -> list[Path]:
    """Building a package writes into its folder, which is the operator's."""
    copies = []
    for number, source in enumerate(sources):
        copy = scratch / f"source-{number}" / source.resolve().name
        copy.parent.mkdir()
        if source.is_file():
            shutil.copy(source, copy)
        else:
            shutil.copytree(source, copy, ignore=shutil.ignore_patterns(*_LITTER))
        copies.append(copy)
    return copies
