"""Container images, through skopeo and umoci. skopeo brings the user's mirrors and logins."""

import re
from pathlib import Path

from dmsctl.process import run

_SKOPEO = ("skopeo", "--override-os=linux", "--override-arch=amd64")


def repository_of(image: str) -> str:
    return re.sub(r"(:[^:/@]+)?(@.*)?$", "", image, count=1)


def current_digest(image: str) -> str:
    if "@" in image:
        return image.partition("@")[2]
    return run(*_SKOPEO, "inspect", "--no-tags", "--format={{.Digest}}", f"docker://{image}").strip()


def pull(image: str, digest: str, root: Path) -> None:
    """skopeo checks every layer against the digest."""
    _unpack(f"docker://{repository_of(image)}@{digest}", root)


def load(saved: Path, root: Path) -> None:
    """Unpack what `docker save` wrote."""
    _unpack(f"docker-archive:{saved}", root)


def _unpack(source: str, root: Path) -> None:
    layout = "image:pinned"  # relative, since a colon in the cache's path would end it
    run(*_SKOPEO, "copy", "--quiet", "--remove-signatures", source, f"oci:{layout}", cwd=root.parent)
    run("umoci", "raw", "unpack", "--rootless", "--image", layout, root, cwd=root.parent)
