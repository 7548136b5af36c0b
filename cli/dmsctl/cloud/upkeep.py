"""Names, marks and switches: what one request sets back after it was changed by hand."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.lock import is_lock
from dmsctl.cloud.security_groups import wanted_rules
from dmsctl.cloud.steps import SHARED, Step
from dmsctl.cloud.stock import BOOT, MAIN, MARK_KEYS, Stock, mark_on, name_for
from dmsctl.environment import Environment
from dmsctl.errors import BadInput

_SWITCHES = {"is_admin_state_up": "admin state", "is_dhcp_enabled": "DHCP"}
_LABELS = {"name": "name", "description": "mark", "metadata": "metadata", "dns_nameservers": "DNS servers", **_SWITCHES}
_OF_A_HOST = ("port", "server", "volume", BOOT)


def takes_metadata(server: Any) -> bool:
    return server.status in ("ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED") and not server.task_state


def is_attached(volume: Any, server: Any) -> bool:
    return any(attachment["id"] == volume.id for attachment in server.get("attached_volumes"))


class Upkeep:
    def __init__(self, cloud: Cloud, stock: Stock, environment: Environment) -> None:
        self.cloud, self.stock, self.environment = cloud, stock, environment
        self.hosts = environment.topology.hosts

    def recognize_unmarked(self) -> None:
        """Count as ours what has lost its mark, or a second one would be made. A name alone proves nothing."""
        unmarked = {
            (kind, resource.id): resource
            for kind in ("network", "subnet", "security group", *_OF_A_HOST)
            for resource in self.stock.listed[kind]
            if not (mark_on(kind, resource) or "").startswith("dmsctl ")
        }
        for kind, key, candidate in self._tied():
            found = unmarked.get((kind, candidate))
            is_missing = key not in self.stock.ours[kind]
            if found and is_missing and found.name == self._name(kind, key):
                self.stock.ours[kind][key] = found
        self._refuse_unmarked_volumes({found.name: found for (kind, _), found in unmarked.items() if kind == "volume"})

    def steps(self) -> Iterator[Step]:
        for kind, update in self._updaters().items():
            for key, resource in self.stock.ours[kind].items():
                if self._is_kept(kind, key) and (wrong := self._differences(kind, key, resource)):
                    label = f"{kind} {key}" if kind == "security group" else kind
                    yield Step(
                        key if kind in _OF_A_HOST else SHARED,
                        f"{label}: {', '.join(_LABELS[attribute] for attribute in wrong)}",
                        "update",
                        partial(update, resource.id, **wrong),
                        gives_access=not wrong.keys().isdisjoint(_SWITCHES),
                    )

    def _name(self, kind: str, key: str) -> str:
        return name_for(self.environment.name, key, kind)

    def _tied(self) -> Iterator[tuple[str, str, str]]:
        """Yield the kind, key and ID that each of ours leads to, those that were just recognized included."""
        ours, listed = self.stock.ours, self.stock.listed
        yield from (("network", MAIN, subnet.network_id) for subnet in ours["subnet"].values())
        networks = {network.id for network in ours["network"].values()}
        yield from (("subnet", MAIN, subnet.id) for subnet in listed["subnet"] if subnet.network_id in networks)
        yield from (("server", key, port.device_id) for key, port in ours["port"].items())
        for kind in ("volume", BOOT):
            yield from (("server", key, at["server_id"]) for key, one in ours[kind].items() for at in one.attachments)
        hosts = {server.id: key for key, server in ours["server"].items()}
        yield from (("port", hosts[port.device_id], port.id) for port in listed["port"] if port.device_id in hosts)
        for key, server in ours["server"].items():
            yield from ((kind, key, at["id"]) for at in server.get("attached_volumes") for kind in ("volume", BOOT))
        in_use = {group for port in ours["port"].values() for group in port.security_group_ids}
        yield from (("security group", key, group) for key in wanted_rules(self.environment) for group in in_use)

    def _refuse_unmarked_volumes(self, by_name: dict[str, Any]) -> None:
        for key in self.hosts.keys() & self.stock.ours["port"].keys() - self.stock.ours["volume"].keys():
            if self.hosts[key].entry.volume and (volume := by_name.get(self._name("volume", key))):
                raise BadInput(
                    f"Volume {volume.id} is named like {key}'s but lacks the mark, so {key} would get a blank one.\n"
                    f"  If it is {key}'s: openstack volume set --property 'dmsctl={self.stock.mark(key)}' {volume.id}\n"
                    "  If not, give it another name."
                )

    def _is_kept(self, kind: str, key: str) -> bool:
        return key in self.hosts if kind in _OF_A_HOST else not is_lock(key)

    def _differences(self, kind: str, key: str, resource: Any) -> dict[str, Any]:
        wanted: dict[str, Any] = {"name": self._name(kind, key)}
        if kind not in MARK_KEYS:
            wanted["description"] = self.stock.mark(key)
        if kind in ("network", "router", "port"):
            wanted["is_admin_state_up"] = True
        if kind == "subnet":
            wanted |= {"is_dhcp_enabled": True, "dns_nameservers": self.environment.platform.openstack.dns_servers}
        wrong = {attribute: value for attribute, value in wanted.items() if getattr(resource, attribute) != value}
        if kind in MARK_KEYS and (kind != "server" or takes_metadata(resource)):
            metadata = self._metadata(kind, key, resource)
            wrong |= {} if metadata.items() <= resource.metadata.items() else {"metadata": metadata}
        return wrong

    def _metadata(self, kind: str, key: str, resource: Any) -> dict[str, str]:
        if kind != "server":
            return {MARK_KEYS[kind]: self.stock.mark(key)}
        volume = self.stock.ours["volume"].get(key)
        attached = volume if volume and is_attached(volume, resource) else None
        return server_metadata(self.stock, self.environment, key, attached)

    def _updaters(self) -> dict[str, Callable[..., object]]:
        network, compute, storage = self.cloud.network, self.cloud.compute, self.cloud.block_storage
        volume = partial(_update_with_metadata, storage.update_volume, storage.set_volume_metadata)
        return {
            "network": network.update_network,
            "subnet": network.update_subnet,
            "router": network.update_router,
            "security group": network.update_security_group,
            "port": network.update_port,
            "server": partial(_update_with_metadata, compute.update_server, compute.set_server_metadata),
            "volume": volume,
            BOOT: volume,
        }


def server_metadata(stock: Stock, environment: Environment, host: str, volume: Any) -> dict[str, str]:
    """`volume` is how a later run tells one that was taken away from one that is new in the file."""
    return {"dmsctl": stock.mark(host), "login": environment.topology.login} | ({"volume": volume.id} if volume else {})


def _update_with_metadata(
    update: Callable[..., object],
    merge: Callable[..., object],
    resource_id: str,
    name: str | None = None,
    metadata: dict[str, str] | None = None,
) -> None:
    if name:
        update(resource_id, name=name)
    if metadata:  # by itself, so that other people's keys stay
        merge(resource_id, **metadata)
