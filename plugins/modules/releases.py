"""The host's half of the releases action."""

from __future__ import annotations

import shutil
from pathlib import Path

from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal, run

DOCUMENTATION = """
module: releases
short_description: Unpack releases beside those that are there
description: A release gets its name only when it is whole.
"""


def unpack(host: Host) -> None:
    for archive in host.params["archives"]:
        path = Path(archive["path"])
        if path.exists():  # a run that was killed got this far after all
            continue
        if host.module.sha256(archive["file"]) != archive["sha256"]:
            raise Refusal(f"{path.name} was damaged on its way to the host.\n  Apply again.")
        draft = path.with_name(".unpacking")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        run("tar", "--extract", "--zstd", "--file", archive["file"], "--directory", draft)
        run("sync", "--file-system", draft)
        draft.rename(path)


if __name__ == "__main__":
    execute(unpack, {"archives": {"type": "list", "elements": "dict", "required": True}})
