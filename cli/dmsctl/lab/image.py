"""The root file system that all lab hosts start from: about what a cloud's Debian image holds."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from dmsctl.lab.state import CACHE
from dmsctl.process import run

_OPTIONS = (
    "--variant=apt",
    "--include=ca-certificates,curl,dbus,iproute2,less,openssh-server,procps,python3,sudo,systemd,systemd-sysv",
    "--skip=cleanup/apt/lists",
    "--dpkgopt=force-unsafe-io",
    '--aptopt=Acquire::Languages "none"',
    '--customize-hook=rm -f "$1"/etc/ssh/ssh_host_*',
)


def ensure_image(suite: str, *more_options: str, fill: Callable[[Path], None] | None = None) -> Path:
    """`fill` makes the folder of a missing image, in place of mmdebstrap."""
    options = (*_OPTIONS, *more_options)
    mirror = os.environ.get("DMSCTL_LAB_MIRROR", "").split()
    image = CACHE / f"{suite}-{hashlib.sha256(repr((options, mirror)).encode()).hexdigest()[:8]}"
    CACHE.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(image.with_suffix(".lock")):
        if not image.exists():
            draft = image.with_suffix(".partial")
            shutil.rmtree(draft, ignore_errors=True)
            if fill:
                fill(draft)
            else:
                run("mmdebstrap", *options, suite, draft, *mirror)
            draft.rename(image)
    return image


def apt_sources(image: Path) -> set[str]:
    files = [image / "etc/apt/sources.list", *(image / "etc/apt/sources.list.d").iterdir()]
    words = (word for file in files if file.exists() for word in file.read_text().split())
    return {f"{word.rstrip('/')}/" for word in words if word.startswith("http://")}
