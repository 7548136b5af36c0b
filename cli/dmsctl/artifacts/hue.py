"""Hue holds its own path and is linked to its system's libraries, so a release has that whole system in root/."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from dmsctl.artifacts import image, pypi
from dmsctl.artifacts.archive import download
from dmsctl.artifacts.recipe import Lock, Recipe
from dmsctl.errors import Failure
from dmsctl.model.sections.components import Hue
from dmsctl.process import run

PYTHON = "3.11"

# Hue's own requirements have no OpenID Connect and no PostgreSQL. mozilla-django-oidc 5 fails with Hue's PyJWT.
_ADDED = {
    "josepy==2.4.0": "25cb886fbc441bee9c69fe24375ad08a7d078095c6268736d14e03062bf1e66c",
    "mozilla-django-oidc==4.0.1": "04ef58759be69f22cdc402d082480aaebf193466cad385dc9e4f8df2a0b187ca",
    "psycopg2-binary==2.9.13": "930e7e58b33a4f9c39e7532d7a40147925cf3372baed4229cbebe0cf3ba9ce6b",
}
_LANDMARKS = {
    "usr/share/hue/build/env/bin/hue": "a built Hue",
    "usr/share/hue/webpack-stats.json": "Hue's built pages",
    f"usr/share/hue/build/env/lib/python{PYTHON}": f"Hue's packages for Python {PYTHON}",
    "etc/passwd": "the system that Hue was built on",
}
_FROM_THE_HOST = ("hosts", "resolv.conf", "passwd", "group", "krb5.conf")


@dataclass
class HueRecipe(Recipe):
    settings: Hue
    folder: Path

    chosen_by = "image"

    def __post_init__(self) -> None:
        self.name, self.version = "hue", "archive" if self.settings.archive else "image"

    def request(self) -> str | None:
        return self.settings.archive.sha256.lower() if self.settings.archive else self.settings.image

    def ingredients(self) -> list[object]:
        return [_ADDED, _FROM_THE_HOST]

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        if name := self.settings.image:
            return {"digest": image.current_digest(name)}
        if not self.settings.archive:
            raise Failure("Hue has no default release. Upstream's image is gethue/hue:4.12.0.")
        return {"sha256": self.request()}

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        (release := scratch / "release").mkdir()
        self._unpack(lock, scratch, root := scratch / "root")
        run("chmod", "-R", "u+rwX", root)  # so that a controller that is not root can pack and delete it
        for path, what in _LANDMARKS.items():
            if not (root / path).exists():
                raise Failure(f"It lacks {what}: there is no /{path}. It must be a whole system, like gethue/hue.")
        _link_to_the_host(root)
        root.rename(release / "root")
        locked = [f"{package} --hash=sha256:{digest}" for package, digest in _ADDED.items()]
        pypi.install_beside(locked, PYTHON, release / "added", scratch)
        return release

    def _unpack(self, lock: Lock, scratch: Path, root: Path) -> None:
        if not self.settings.archive:
            image.pull(str(self.settings.image), lock["digest"], root)
            return
        file = download(self.settings.archive, self.folder, scratch)
        root.mkdir()
        run(
            "tar",
            "--extract",
            "--no-same-owner",
            "--anchored",
            "--exclude=dev/*",
            "--exclude=./dev/*",
            "--file",
            file,
            "--directory",
            root,
        )
        if (root / "manifest.json").exists():
            shutil.rmtree(root)
            image.load(file, root)


def _link_to_the_host(root: Path) -> None:
    """The unit shows the host's /etc at /host/etc. A mount of one file would not follow that file's replacement."""
    if (root / "etc").is_symlink():
        raise Failure("Its /etc is a link.")
    for name in _FROM_THE_HOST:
        (link := root / "etc" / name).unlink(missing_ok=True)
        link.symlink_to(f"/host/etc/{name}")
