"""What a restore puts back, decided from the backups and from what the hosts have."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import Backup, Record
from ansible_collections.dms.platform.plugins.module_utils.backup.restic import Target
from dmsctl.backup import stores
from dmsctl.backup.stores import FILES, NAMESPACE, STORES
from dmsctl.errors import Failure
from dmsctl.model.topology import Host, Topology


@dataclass(frozen=True)
class Survey:
    hosts: Mapping[str, Mapping[str, Any]]
    """What the stores module found, by host."""

    @property
    def present(self) -> set[str]:
        """The second NameNode has no stores, but the first can copy its namespace."""
        of_hdfs = {NAMESPACE, FILES} if any(found.get("has_namespace") for found in self.hosts.values()) else set()
        return of_hdfs | {store for found in self.hosts.values() for store in found["present"]}

    @property
    def pools(self) -> set[str]:
        """The namespaces that the DataNodes have blocks of."""
        return {pool for found in self.hosts.values() for pool in found["pools"]}

    @property
    def _under_way(self) -> list[Mapping[str, Any]]:
        return [found["restoring"] for found in self.hosts.values() if found["restoring"]]

    @property
    def unfinished(self) -> set[str]:
        return {store for run in self._under_way for store in run["stores"] if store not in run["done"]}

    def live(self, backup: str) -> set[str]:
        """Return the stores whose data did not come from an interrupted restore of that backup."""
        ours = {store for run in self._under_way if run["backup"] == backup for store in run["stores"]}
        in_blocks = {FILES} if self.pools else set()  # also while the NameNode has lost their names
        return (self.present | in_blocks) - ours - self.unfinished


@dataclass
class Plan:
    backup: str | None = None
    records: dict[str, Record] = field(default_factory=dict)
    replaces: list[str] = field(default_factory=list)
    """The stores whose live data the operator has given up."""
    namespace: dict[str, Any] | None = None
    """For a NameNode that has lost its own: the `time` that it is of, and the `host` if it is a checkpoint."""
    target: Target | None = None
    folder: str | None = None
    """The repository, if it is on the controller."""
    is_checked: bool = True

    def recover_namespace(self, topology: Topology, survey: Survey, backups: list[Backup]) -> None:
        if "namenode" not in topology.services or NAMESPACE in survey.present:
            return
        candidates: list[tuple[dict[str, Any], Record | None]] = [
            ({"time": image["time"], "host": host}, None)
            for host, found in survey.hosts.items()
            if (image := found["checkpoint"]) and (image["pool"] in survey.pools or not survey.pools)
        ]
        saved = (backup.records[NAMESPACE] for backup in backups if NAMESPACE in backup.records)
        candidates += (
            ({"time": record.get("checkpoint_time", record["time"]), "host": None}, record)
            for record in saved
            if record["pool"] in survey.pools
        )
        if candidates:
            self.namespace, record = max(candidates, key=lambda candidate: candidate[0]["time"])
            self.records |= {NAMESPACE: record} if record else {}
        elif survey.pools:
            raise Failure(
                "The DataNodes hold blocks, and neither a checkpoint nor a backup has the names of their files.\n"
                "  Attach the NameNode's volume. To give the blocks up, delete /srv/dms/datanode on each DataNode."
            )

    @property
    def rewound(self) -> dict[str, float]:
        """The times that the targets of standing transfers go back to."""
        sources = {"hdfs": self.records.get(FILES, self.namespace), "ckan": self.records.get("ckan")}
        return {kind: source["time"] for kind, source in sources.items() if source}

    def order_for(self, topology: Topology, host: Host, step: str) -> dict[str, Any]:
        """Return what a host needs for one step of playbooks/restore.yml."""
        own = [store for store in stores.described(topology, host) if store["name"] in self.records]
        due = [store for store in own if step in ("check", "begin", _step_of(store["name"]))]
        changing = [STORES[name] for name in (*self.records, *([NAMESPACE] if self.namespace else []))]
        renewed = sorted({part for store in changing for part in stores.renewed_with(store.service, host)})
        stopping = [part for store in changing for part in (*stores.writers_of(store), *store.users)]
        stopping += [*renewed, *(["transfers"] if self.rewound else [])]
        return {
            "backup": self.backup,
            "stores": due,
            "records": {store["name"]: self.records[store["name"]] for store in due},
            "replaces": self.replaces,
            "is_checked": self.is_checked,
            "old_namespace": bool(self.namespace),
            "stop": stores.units_of(stopping, host),
            "renewed": renewed,
            "continued": [
                store.name
                for store in host.stores
                if "backup" in host.parts and any(store.service == other.service for other in changing)
            ],
        }


def _step_of(store: str) -> str:
    return "files" if store == FILES else "first" if STORES[store].first else "applications"
