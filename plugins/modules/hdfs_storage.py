"""What an HDFS daemon's folder holds."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils import systemd
from ..module_utils.hdfs import excluded
from ..module_utils.hdfs_images import newest_image
from ..module_utils.host import Host, execute
from ..module_utils.ranger_plugin import IN_FORCE
from ..module_utils.unseen import volume_is_away

DOCUMENTATION = """
module: hdfs_storage
short_description: Say whether a folder holds a whole namespace, or any HDFS data at all
description: A format that was cut short leaves neither. It also says how the NameNode on this host runs.
options:
  path: {description: The folder., type: path, required: true}
"""


def survey(host: Host) -> dict[str, Any]:
    folder = Path(host.params["path"])
    traces = ("*/edits_*", "*/fsimage_*[1-9]*.md5", "**/blk_*")  # a format writes image 0
    holds_data = any(any(folder.glob(pattern)) for pattern in traces)
    version, states = folder / "current/VERSION", systemd.states(["hdfs-namenode", "hdfs-failover"]).values()
    return {
        "formatted": (formatted := bool(newest_image(folder)) or volume_is_away(host)),
        "holds_data": holds_data,
        "version": version.read_text() if version.exists() else None,
        "under_ranger": IN_FORCE.exists(),
        "fails_over": formatted and all(state["ActiveState"] == "active" for state in states),
        "excludes": bool(excluded(folder.with_name("leaving"))),
    }


if __name__ == "__main__":
    execute(survey, {"path": {"type": "path", "required": True}}, reads_only=True)
