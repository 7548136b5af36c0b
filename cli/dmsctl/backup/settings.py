"""What the hosts are told about backups."""

from importlib.metadata import version
from typing import Any

from dmsctl import dns
from dmsctl.backup import folder, stores
from dmsctl.backup.target import folder_of, from_a_host, target_of
from dmsctl.environment import Environment
from dmsctl.inventory import Inventory
from dmsctl.model.topology import Host, Topology
from dmsctl.prepare import releases_of
from dmsctl.secrets.store import SecretStore
from dmsctl.services import TABLE
from dmsctl.versions import Versions


def for_hosts(environment: Environment, running: Versions) -> dict[str, Any]:
    """Before an upgrade, the file names other versions than those that are `running`."""
    topology, backup, releases = environment.topology, environment.platform.backup, releases_of(environment)
    assert backup
    target = None if folder_of(environment) else target_of(environment, SecretStore(environment).read())
    return {
        **backup.model_dump(include={"every", "keep", "append_only"}),
        "environment": environment.id,
        "restic": f"{releases['restic'].path}/restic",
        # A folder on the controller is lent for the length of a command, and with it the password.
        "target": target and from_a_host(target, topology),
        "leader": topology.backup_leader,
        "hosts": {host.name: _for_host(topology, host) for host in topology.running("backup")},
        "manifest": {
            "name": environment.name,
            "dmsctl": version("dmsctl"),
            "stores": list(stores.hosts_by_store(topology)),
            "versions": {name: release.recipe.version for name, release in releases.items()} | running,
            "dns": dns.addresses(Inventory(environment)),
            "left_out": folder.contents(environment)[1],
        },
    }


def _for_host(topology: Topology, host: Host) -> dict[str, Any]:
    """Of a service's stores, the last accounts for the folders that are in no backup."""
    last = {store.service: store.name for store in host.stores}
    renewed = {
        name: {part: data for part in stores.renewed_with(service, host) if (data := TABLE[part].data)}
        for service, name in last.items()
    }
    return {"stores": stores.described(topology, host), "renewed": renewed}
