"""How each kind of store in the service table is saved and restored."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..hdfs_images import newest_image
from ..paths import DATA_ROOT
from ..process import Refusal
from . import ckan, databases, folders, hdfs_restoring, hdfs_saving, kdc
from .catalog import Record, Saving
from .restic import Repository
from .store import Store

_FAILOVER = Path("/etc/systemd/system/hdfs-failover.service")


class Kind(NamedTuple):
    save: Callable[[Saving, Store], None]
    restore: Callable[[Repository, Record, Store], None]


def _save_namespace(saving: Saving, store: Store) -> None:
    if not (image := newest_image(DATA_ROOT / "namenode/name")):
        raise Refusal("The NameNode has no namespace.")
    saving.record["pool"] = image["pool"]
    if _FAILOVER.exists():  # a standby has no edits of its own
        saving.record["checkpoint_time"] = image["time"]
    folders.save(saving, store)


KINDS = {
    "ckan": Kind(ckan.save, ckan.restore),
    "databases": Kind(databases.save, databases.restore),
    "folders": Kind(folders.save, folders.restore),
    "hdfs": Kind(hdfs_saving.save, hdfs_restoring.restore),
    "kdc": Kind(kdc.save, kdc.restore),
    "namespace": Kind(_save_namespace, folders.restore),
}
