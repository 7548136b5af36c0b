"""Which HDFS a NameNode's or SecondaryNameNode's folder is of, and how new it is."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any


def newest_image(folder: Path) -> dict[str, Any] | None:
    # The checksum is the last thing that is written for an image.
    images = sorted(image for image in folder.glob("current/fsimage_*.md5") if image.with_suffix("").exists())
    if not (images and (folder / "current/VERSION").exists()):
        return None
    pools = re.findall("blockpoolID=(.*)", (folder / "current/VERSION").read_text())
    return {"pool": "".join(pools), "time": images[-1].stat().st_mtime}
