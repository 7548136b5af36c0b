"""The lab's image on its way into and out of a bundle. Only root can read or write its files."""

import os
import subprocess
import sys
from compression.zstd import ZstdDecompressor
from contextlib import suppress
from pathlib import Path
from typing import IO

from dmsctl.artifacts.bundle_file import BundleFile, image_member
from dmsctl.errors import Failure
from dmsctl.lab import client
from dmsctl.lab.image import ensure_image
from dmsctl.packing import compress
from dmsctl.root import module_as_root

_TAR = ("tar", "--numeric-owner", "--xattrs", "--xattrs-include=security.capability")


def save(suite: str, file: Path) -> None:
    with file.open("wb") as target:
        _as_root("pack", suite, output=target)


def provide(suite: str, bundle: Path) -> None:
    """An image that this machine has already stays: other labs' disks hold only what differs from it."""
    client.require_machine()
    _as_root("unpack", suite, str(bundle.resolve()))


def _as_root(verb: str, *arguments: str, output: IO[bytes] | None = None) -> None:
    command = module_as_root(__name__, verb, *arguments)
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise Failure(f"Could not {verb} the lab's image:\n{done.stderr.strip()}")


def _pack(suite: str) -> None:
    command = [*_TAR, "--create", f"--directory={ensure_image(suite)}", "--exclude=./var/lib/apt/lists/*_*", "."]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tar:
        assert tar.stdout
        compress(tar.stdout, sys.stdout.buffer, level=3)
    sys.exit(tar.returncode)


def _unpack(suite: str, bundle: str) -> None:
    def fill(root: Path) -> None:
        root.mkdir()
        tar = subprocess.Popen([*_TAR, "--extract", f"--directory={root}"], stdin=subprocess.PIPE)
        assert tar.stdin
        unpacker = ZstdDecompressor()
        with suppress(BrokenPipeError), tar.stdin as stream:
            for chunk in BundleFile(Path(bundle)).chunks(image_member(suite)):
                stream.write(unpacker.decompress(chunk))
        if tar.wait():
            sys.exit(tar.returncode)

    ensure_image(suite, fill=fill)


if __name__ == "__main__":
    os.umask(0o022)
    try:
        _pack(sys.argv[2]) if sys.argv[1] == "pack" else _unpack(*sys.argv[2:])
    except (Failure, OSError) as error:
        sys.exit(str(error))
