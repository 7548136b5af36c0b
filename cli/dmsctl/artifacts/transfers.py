"""A Python with the libraries that move the data. The service's own code travels with its role."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dmsctl.artifacts import conda, pypi
from dmsctl.artifacts.recipe import Lock, Recipe

_PYTHON = "3.12"
_BUILT = [f"python={_PYTHON}.12"]
_LIBRARIES = ["aioftp", "aiohttp>=3.12", "asyncssh[bcrypt]>=2.21", "botocore", "google-crc32c", "uvloop"]


@dataclass
class TransfersRecipe(Recipe):
    cache: Path
    name = "transfers"
    version = "1"

    def request(self) -> Any:
        return [_BUILT, _LIBRARIES]

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        return {
            "conda": conda.resolve(_BUILT, self.cache),
            "pypi": pypi.resolve(_LIBRARIES, [], shipped.get("pypi", []), _PYTHON, scratch),
        }

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        conda.install(lock["conda"], root := scratch / "release", prefix, self.cache)
        pypi.install(lock["pypi"], [], root / "bin" / "python", scratch)
        for unused in ("include", "share/doc", "share/man", f"lib/python{_PYTHON}/site-packages/botocore/data"):
            shutil.rmtree(root / unused, ignore_errors=True)  # of botocore, only the signing is used
        return root
