"""What data a host has, for a restore or a rebuild to decide by."""

from __future__ import annotations

from typing import Any

from ..module_utils.backup import progress
from ..module_utils.backup.store import Store
from ..module_utils.hdfs_images import newest_image
from ..module_utils.host import Host, execute
from ..module_utils.paths import DATA_ROOT

DOCUMENTATION = """
module: stores
short_description: Say which stores have data on this host, and what it has of HDFS
description: It changes nothing.
options:
  stores: {description: The host's stores., type: list, elements: dict, required: true}
"""


def survey(host: Host) -> dict[str, Any]:
    stores = (Store(**fields) for fields in host.params["stores"])
    pools = (DATA_ROOT / "datanode/blocks/current").glob("BP-*")
    found = {
        "present": [store.name for store in stores if store.is_present()],
        "on_a_volume": DATA_ROOT.is_mount(),
        "restoring": progress.read(),
        "has_namespace": bool(newest_image(DATA_ROOT / "namenode/name")),
        "checkpoint": newest_image(DATA_ROOT / "secondary-namenode/checkpoint"),
        "pools": [pool.name for pool in pools if any(pool.glob("**/blk_*"))],
    }
    return {"survey": found}


if __name__ == "__main__":
    execute(survey, {"stores": {"type": "list", "elements": "dict", "required": True}}, reads_only=True)
