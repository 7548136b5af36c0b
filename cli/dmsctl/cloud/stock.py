"""What an environment has in the cloud. The mark goes on in the call that makes a thing, so none can lack it."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from openstack.exceptions import HttpException, SDKException

from dmsctl.cloud.connection import Cloud, in_parallel
from dmsctl.errors import Failure

KINDS = ("network", "subnet", "router", "security group", "port", "floating IP", "server group", "volume", "server")
BOOT = "boot volume"
"""Listed with the volumes, but marked under another name, since it holds no data."""
MAIN = "main"
"""The key of what there is only one of. The rest go by their host or service."""
MARK_KEYS = {"server": "dmsctl", "volume": "dmsctl", BOOT: "dmsctl-boot"}
"""Where in its metadata a kind has the mark. Neutron's have it as their description."""


@dataclass
class Stock:
    environment_id: str
    listed: dict[str, list[Any]] = field(default_factory=dict)
    """All that the project can see, by kind."""
    ours: dict[str, dict[str, Any]] = field(default_factory=lambda: {kind: {} for kind in (*KINDS, BOOT)})
    """By kind and key."""
    doubles: list[tuple[str, str, Any]] = field(default_factory=list)
    """A request that was answered too late and sent again makes two."""

    def mark(self, key: str) -> str:
        return f"dmsctl {self.environment_id} {key}"

    def take(self, kind: str, resources: Iterable[Any]) -> None:
        self.listed[kind], self.ours[kind] = list(resources), {}
        self.doubles = [double for double in self.doubles if double[0] != kind]
        for resource in self.listed[kind]:
            mark = mark_on(kind, resource) or ""
            is_ours = mark.startswith(prefix := self.mark(""))
            if is_ours and self.ours[kind].setdefault(key := mark.removeprefix(prefix), resource) is not resource:
                self.doubles.append((kind, key, resource))

    def every(self, kind: str) -> list[tuple[str, Any]]:
        return [*self.ours[kind].items(), *((key, double) for found, key, double in self.doubles if found == kind)]

    def refuse_doubles(self) -> None:
        for kind, key, double in self.doubles:
            ids = f"{self.ours[kind][key].id} and {double.id}"
            raise Failure(f"Two of kind {kind} are marked as {key}'s: {ids}.\n  Delete the one that is not in use.")


def name_for(environment_name: str, key: str, kind: str = "") -> str:
    if key == MAIN and kind not in MARK_KEYS:  # a host may be called main too
        return environment_name
    return f"{environment_name}-{key}{'-boot' if kind == BOOT else ''}"


def mark_on(kind: str, resource: Any) -> str | None:
    if kind == "server group":  # it has nothing but a name
        return str(resource.name)
    mark: str | None = resource.metadata.get(MARK_KEYS[kind]) if kind in MARK_KEYS else resource.description
    return mark


def survey(cloud: Cloud, stock: Stock, kinds: Iterable[str] = KINDS) -> Stock:
    network, project = cloud.network, {"project_id": cloud.current_project_id}
    listings = {
        "network": network.networks,
        "subnet": network.subnets,
        "router": network.routers,
        "security group": lambda: network.security_groups(**project),
        "port": lambda: network.ports(**project),
        "floating IP": lambda: network.ips(**project),  # Nova lists a new one seconds late
        "server group": cloud.compute.server_groups,
        "volume": cloud.block_storage.volumes,
        "server": cloud.compute.servers,
    }
    kinds = list({"volume" if kind == BOOT else kind: None for kind in kinds})  # one listing has both
    found = in_parallel(*(partial(read_all, listings[kind]) for kind in kinds))
    for kind, resources in zip(kinds, found, strict=True):
        stock.take(kind, resources)
        if kind == "volume":
            stock.take(BOOT, resources)
    return stock


def read_all(listing: Callable[[], Iterable[Any]]) -> list[Any]:
    def read() -> list[Any]:
        # While Nova schedules a server it has two records of it, and they can fall on two pages.
        return list({resource.id: resource for resource in listing()}.values())

    for pause in (1, 3, 9):
        try:
            return read()
        except SDKException as error:
            if not _passes(error):
                raise
            time.sleep(pause)
    return read()


def _passes(error: SDKException) -> bool:
    if isinstance(error, HttpException):
        # keystoneauth does not retry a gateway's errors, since a write may have gone through. A read is safe.
        return error.status_code in (500, 502, 504)
    return "pagination loop" in error.message  # what the SDK makes of two pages that end in the same server
