"""The controller's cache: each release is one compressed tar file, named after what went into it."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from dmsctl.artifacts.bundle_file import release_member
from dmsctl.artifacts.bundle_in_use import bundle_in_use
from dmsctl.artifacts.catalog import cache_folder
from dmsctl.artifacts.recipe import Lock, Recipe, digest_of, sha256_of
from dmsctl.atomic import write_atomically
from dmsctl.downloads import SETTINGS
from dmsctl.errors import Failure
from dmsctl.packing import compress
from dmsctl.services import RELEASE_ROOT

SHIPPED_LOCKS = Path(__file__).parent / "locks"


@dataclass(frozen=True)
class Release:
    recipe: Recipe
    own_locks: Path
    """Where the environment pins what the shipped locks do not cover."""

    @property
    def lock_name(self) -> str:
        return f"{self.recipe.name}-{self.recipe.version}-{digest_of(self.recipe.request())}.json"

    def lock(self) -> Lock | None:
        files = (folder / self.lock_name for folder in (self.own_locks, SHIPPED_LOCKS))
        return next((json.loads(file.read_bytes()) for file in files if file.exists()), None)

    @property
    def path(self) -> str:
        """Where it is on a host."""
        lock = self.lock()
        build = digest_of([lock, self.recipe.ingredients()]) if lock else "unlocked"
        return f"{RELEASE_ROOT}/{self.recipe.name}-{self.recipe.version}-{build}"

    def pin(self) -> None:
        if self.lock() is None:
            shipped = [json.loads(file.read_bytes()) for file in SHIPPED_LOCKS.glob(f"{self.recipe.name}-*.json")]
            with self._scratch() as scratch:
                lock = self.recipe.resolve(scratch, next(iter(shipped), {}))
            write_atomically(self.own_locks / self.lock_name, json.dumps(lock, indent=1).encode() + b"\n")

    def packed(self) -> tuple[Path, str]:
        """Return the release's file and its SHA-256 digest, building it unless a bundle or the cache has it whole."""
        path = self.path
        if bundle := bundle_in_use():
            return bundle.file(release_member(path))
        file = cache_folder() / "releases" / f"{Path(path).name}.tar.zst"
        checksum = file.with_suffix(".sha256")
        with self._scratch() as scratch:
            if not (file.exists() and checksum.exists() and checksum.read_text() == sha256_of(file)):
                _pack(self.recipe.build(self.lock() or {}, scratch, path), scratch / file.name)
                write_atomically(checksum, sha256_of(scratch / file.name).encode())
                (scratch / file.name).replace(file)
        return file, checksum.read_text()

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        scratch = cache_folder() / "scratch" / self.recipe.name
        scratch.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(scratch.with_suffix(".lock")):
            shutil.rmtree(scratch, ignore_errors=True)  # left by a run that was killed
            scratch.mkdir()
            try:
                yield scratch
            except Failure as failure:
                section, archive = SETTINGS[self.recipe.name]
                raise Failure(
                    f"{self.recipe.name} {self.recipe.version} cannot be had. {failure}\n"
                    f"  Check {section}.{self.recipe.chosen_by}, or name a file of your own in {section}.{archive}."
                ) from None
            finally:
                shutil.rmtree(scratch)


def _pack(root: Path, file: Path) -> None:
    command = [
        "tar",
        "--create",
        "--owner=0",
        "--group=0",
        "--mode=a+rX,go-w,a-s",
        f"--directory={root}",
        ".",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tar, file.open("wb") as target:
        assert tar.stdout
        compress(tar.stdout, target, level=1)
    if tar.returncode:
        raise Failure(f"tar could not pack {root}.")
