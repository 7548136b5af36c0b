"""A file or mirror of the operator's own, in place of a component's default source."""

import shutil
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from dmsctl.artifacts.recipe import Lock, Recipe, sha256_of
from dmsctl.errors import Failure
from dmsctl.model.sections.components import Archive
from dmsctl.process import run


def fetch(url: str, scratch: Path) -> Path:
    file = scratch / (Path(urlsplit(url).path).name or "archive")
    try:
        with urllib.request.urlopen(url, timeout=120) as source, file.open("wb") as target:
            shutil.copyfileobj(source, target)
    except (OSError, HTTPException) as error:
        raise Failure(f"{url} cannot be fetched: {error}") from None
    return file


def download(archive: Archive, folder: Path, scratch: Path) -> Path:
    file = fetch(archive.url if urlsplit(archive.url).scheme else (folder / archive.url).resolve().as_uri(), scratch)
    if (actual := sha256_of(file)) != archive.sha256.lower():
        raise Failure(f"{archive.url} has the SHA-256 digest {actual}, not {archive.sha256}.")
    return file


def unpack(file: Path, scratch: Path, name: str, landmark: str) -> Path:
    (unpacked := scratch / "unpacked").mkdir()
    run("tar", "--extract", "--no-same-owner", "--file", file, "--directory", unpacked)
    for root in (unpacked, *unpacked.iterdir()):
        if (root / landmark).exists():
            return root
    raise Failure(f"{file.name} is not a {name} release: it has no {landmark}.")


@dataclass
class FromArchive(Recipe):
    name: str
    version: str
    archive: Archive
    folder: Path
    landmark: str
    """A path that the unpacked archive must have."""

    def request(self) -> str:
        return self.archive.sha256.lower()

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        return {"sha256": self.request()}

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        return unpack(download(self.archive, self.folder, scratch), scratch, self.name, self.landmark)
