"""A bundle's format: a plain tar file that starts with its manifest, so that each member can be read where it lies."""

import hashlib
import io
import json
import tarfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dmsctl.atomic import replacing
from dmsctl.errors import BadInput

FORMAT = 1
MANIFEST = "bundle.json"
INDEX = "Packages"
"""apt's list of the packages beside it."""

_CHUNK = 1 << 20


class Manifest(BaseModel):
    format: int = FORMAT
    dmsctl: str
    created: str
    systems: list[str]
    packages: list[str]
    """Those that were asked for. Each system's folder has their dependencies too."""
    sha256: dict[str, str]


def release_member(path_on_hosts: str) -> str:
    return f"releases/{Path(path_on_hosts).name}.tar.zst"


def lock_member(lock_name: str) -> str:
    return f"locks/{lock_name}"


def packages_folder(system: str) -> str:
    return f"packages/{system.replace(' ', '-')}"


def image_member(suite: str) -> str:
    return f"lab/{suite}.tar.zst"


def write_bundle(path: Path, manifest: Manifest, files: Mapping[str, Path]) -> None:
    with replacing(path) as draft, tarfile.TarFile(fileobj=draft, mode="w", copybufsize=_CHUNK) as tar:
        content = manifest.model_dump_json(indent=1).encode()
        tar.addfile(_entry(MANIFEST, len(content)), io.BytesIO(content))
        for name, file in files.items():
            with file.open("rb") as stream:
                tar.addfile(_entry(name, file.stat().st_size), stream)


def _entry(name: str, size: int) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mtime = size, int(time.time())
    return entry


def is_bundle(path: Path) -> bool:
    """Say whether a file starts like one, however the rest of it has fared."""
    with path.open("rb") as stream:
        return stream.read(len(MANIFEST) + 1) == f"{MANIFEST}\0".encode()


class BundleFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if not is_bundle(path):
                raise BadInput(f"{path} is not a bundle.\n  Name the file that dmsctl bundle wrote, as it wrote it.")
            with tarfile.open(path, "r:") as tar:
                self._entries = {entry.name: entry for entry in tar}
            self.manifest = self._parse(json.loads(self.read(MANIFEST)))
        except OSError as error:
            raise BadInput(f"The bundle {path} cannot be read: {error.strerror}.") from None
        except tarfile.TarError:
            raise self._damaged("it is cut short, or is no longer a tar file") from None
        except ValueError:
            raise self._damaged(f"{MANIFEST} cannot be read") from None
        if lost := sorted(self.manifest.sha256.keys() - self._entries.keys()):
            raise self._damaged(f"it is cut short, or has lost {lost[0]}")

    def __contains__(self, name: str) -> bool:
        return name in self.manifest.sha256

    def verify(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._verify, self.manifest.sha256))

    def read(self, name: str) -> bytes:
        return b"".join(self.chunks(name))

    def chunks(self, name: str) -> Iterator[bytes]:
        entry = self._entries[name]
        with self.path.open("rb") as stream:
            stream.seek(entry.offset_data)
            for done in range(0, entry.size, _CHUNK):
                yield stream.read(min(_CHUNK, entry.size - done))

    def repack(self, names: list[str], file: Path) -> None:
        """Write some members to a tar file of their own, without their folders."""
        with tarfile.TarFile(file, "w", copybufsize=_CHUNK) as tar, self.path.open("rb") as stream:
            for entry in map(self._entries.__getitem__, names):
                stream.seek(entry.offset_data)
                tar.addfile(_entry(Path(entry.name).name, entry.size), stream)

    def _parse(self, document: Any) -> Manifest:
        found = document.get("format") if isinstance(document, dict) else None
        if isinstance(found, int) and found > FORMAT:
            raise BadInput(
                f"A newer dmsctl made {self.path}: it has format {found}, and this one reads {FORMAT}.\n"
                "  Upgrade dmsctl."
            )
        return Manifest.model_validate(document)

    def _verify(self, name: str) -> None:
        digest = hashlib.sha256()
        for chunk in self.chunks(name):
            digest.update(chunk)
        if digest.hexdigest() != self.manifest.sha256[name]:
            raise self._damaged(f"{name} does not have its SHA-256 digest")

    def _damaged(self, how: str) -> BadInput:
        return BadInput(f"The bundle {self.path} is damaged: {how}.\n  Use another copy, or make a new one.")
