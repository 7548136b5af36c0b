"""The service table's stores, as they lie on an environment's hosts."""

from collections.abc import Iterable
from typing import Any

from dmsctl.model.topology import Host, Topology
from dmsctl.services import TABLE, Store

NAMESPACE, FILES = "hdfs-namespace", "hdfs-files"

PARTS = {row.store.name: part for part, row in TABLE.items() if row.store}
STORES = {row.store.name: row.store for row in TABLE.values() if row.store}


def hosts_by_store(topology: Topology) -> dict[str, Host]:
    return {store.name: host for host in topology.hosts.values() for store in host.stores}


def writers_of(store: Store) -> tuple[str, ...]:
    return (PARTS[store.name], *store.writers)


def units_of(parts: Iterable[str], host: Host) -> list[str]:
    return sorted({unit for part in parts if part in host.parts for unit in TABLE[part].units})


def renewed_with(service: str, host: Host) -> list[str]:
    return [part for part in host.parts if TABLE[part].renewed_with == service]


def described(topology: Topology, host: Host) -> list[dict[str, Any]]:
    """Return the fields of module_utils/backup/store.py for each store of a host."""
    paths, collections = topology.collection_paths, topology.platform.collections
    settings: dict[str, dict[str, Any]] = {
        "kdc": {"realm": topology.realm},
        "hdfs": {
            "namenodes": topology.namenode_urls,
            "principal": f"hdfs/{host.fqdn}",
            "roots": ["/user", *(path for name, path in paths.items() if collections[name].backup)],
            "unwanted": {path: name for name, path in paths.items() if not collections[name].backup},
        },
    }
    return [
        {
            **{key: getattr(store, key) for key in ("name", "kind", "folders", "databases")},
            "units": units_of(writers_of(store), host),
            "settings": settings.get(store.kind, {}),
        }
        for store in host.stores
    ]
