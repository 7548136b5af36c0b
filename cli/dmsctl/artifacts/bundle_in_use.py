"""The bundle that stands in for the registries, shared by a command and the playbooks that it runs."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dmsctl.artifacts.bundle_file import BundleFile
from dmsctl.artifacts.catalog import cache_folder
from dmsctl.errors import BadInput
from dmsctl.process import with_variable

_FOLDER = "DMSCTL_BUNDLE_IN_USE"
_LINK = "bundle.tar"


class BundleInUse(BundleFile):
    """It was verified when it was put to use, so nothing here hashes it again."""

    def __init__(self, folder: Path) -> None:
        super().__init__((folder / _LINK).readlink())
        self.folder = folder

    def file(self, name: str) -> tuple[Path, str]:
        """Return a member as a file, with its SHA-256 digest. Only those that are asked for are copied, and once."""
        if name not in self:
            raise BadInput(f"The bundle {self.path} lacks {name}.")
        file = self.folder / Path(name).name
        with FileLock(f"{file}.lock"):
            if not file.exists():
                with (draft := file.with_suffix(".partial")).open("wb") as target:
                    target.writelines(self.chunks(name))
                draft.rename(file)
        return file, self.manifest.sha256[name]


def bundle_in_use() -> BundleInUse | None:
    return BundleInUse(Path(folder)) if (folder := os.environ.get(_FOLDER)) else None


@contextmanager
def putting_to_use(bundle: BundleFile, folder: Path) -> Iterator[None]:
    (folder / _LINK).symlink_to(bundle.path.resolve())
    with with_variable(_FOLDER, str(folder)):
        yield


@contextmanager
def working_folder() -> Iterator[Path]:
    """In the cache, since /tmp may be memory. What a killed run left is removed by the next."""
    (parent := cache_folder() / "bundles").mkdir(parents=True, exist_ok=True)
    with FileLock(parent / "lock"):
        for other in parent.glob("*/"):
            with suppress(Timeout, FileNotFoundError), FileLock(other / "lock", timeout=0):
                shutil.rmtree(other)
        folder = Path(tempfile.mkdtemp(dir=parent))
        (held := FileLock(folder / "lock")).acquire()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        held.release()


def refuse_other_systems(bundle: BundleFile, systems: Iterable[tuple[str, str]]) -> None:
    """Each of `systems` is a host's name and what it runs."""
    for host, system in systems:
        if system not in bundle.manifest.systems:
            raise BadInput(
                f"{host} runs {system}, but the bundle {bundle.path} has packages only for "
                f"{' and '.join(bundle.manifest.systems)}.\n  Use hosts of that system, or leave --bundle out."
            )
