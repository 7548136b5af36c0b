"""What an HDFS daemon's folder holds."""

from __future__ import annotations

from pathlib import Path

from ..module_utils.hdfs_images import newest_image
from ..module_utils.host import Host, execute
from ..module_utils.ranger_plugin import IN_FORCE

DOCUMENTATION = """
module: hdfs_storage
short_description: Say whether a folder holds a whole namespace, or any HDFS data at all
description: A format that was cut short leaves neither. It also says whether HDFS is under Ranger.
options:
  path: {description: The folder., type: path, required: true}
"""


def survey(host: Host) -> dict[str, bool]:
    folder = Path(host.params["path"])
    traces = ("*/edits_*", "*/fsimage_*[1-9]*.md5", "**/blk_*")  # a format writes image 0
    holds_data = any(any(folder.glob(pattern)) for pattern in traces)
    return {"formatted": bool(newest_image(folder)), "holds_data": holds_data, "under_ranger": IN_FORCE.exists()}


if __name__ == "__main__":
    execute(survey, {"path": {"type": "path", "required": True}}, reads_only=True)
