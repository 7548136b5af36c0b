"""Giving a server another flavor. Nova's wait for a confirmation is the record that a resize has not ended."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from openstack.exceptions import BadRequestException, ConflictException

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.steps import choose, poll, wait_for
from dmsctl.cloud.stock import Stock
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.model.values import MB

UNCONFIRMED = "VERIFY_RESIZE"
MOVING = ("RESIZE", "REVERT_RESIZE")
ASLEEP = {"PAUSED": "unpause", "SUSPENDED": "resume", "SHELVED": "unshelve", "SHELVED_OFFLOADED": "unshelve"}
"""With the verb that wakes such a server."""

_RESIZABLE = ("ACTIVE", "SHUTOFF", "BUILD", UNCONFIRMED, *MOVING, *ASLEEP)  # each is running by the time of its turn
_POWERED_OFF = 4


@dataclass(frozen=True)
class Resize:
    host: str
    flavor: str
    memory: int
    needs: dict[str, int]
    """The quota that it takes."""
    flavor_id: str | None = None
    """None if Nova has done its part, and only the confirmation is left."""

    def as_change(self) -> dict[str, str]:
        return {"host": self.host, "resource": f"server to {self.flavor}", "action": "resize"}


class Resizing:
    def __init__(self, cloud: Cloud, stock: Stock, environment: Environment) -> None:
        self.cloud, self.stock, self.topology = cloud, stock, environment.topology

    def due(self, hosts: Iterable[str]) -> list[Resize]:
        """One that was begun comes first: its host has yet to prove healthy."""
        servers = self.stock.ours["server"]
        found = [resize for host in hosts if host in servers and (resize := self._compare(host, servers[host]))]
        return sorted(found, key=lambda resize: servers[resize.host].status not in (UNCONFIRMED, *MOVING))

    def perform(self, resize: Resize) -> None:
        """Leave the server running with its new flavor, and unconfirmed."""
        if not resize.flavor_id:
            return
        confirm(self.cloud, server := self.stock.ours["server"][resize.host])  # of a resize to some other flavor
        self.cloud.compute.resize_server(server.id, resize.flavor_id)
        wait_until_moved(self.cloud, self.stock, [resize.host], fresh=False)
        server = self.stock.ours["server"][resize.host]
        if server.status == "ERROR":
            raise Failure(
                f"{resize.host}'s server went into ERROR on its way to {resize.flavor}: "
                f"{(server.fault or {}).get('message', 'Nova gives no reason')}\n"
                f"  Ask the cloud's operators to recover server {server.id}."
            )
        if (has := _flavor_of(server)["original_name"]) != resize.flavor:
            setting = self.topology.server_option(self.topology.hosts[resize.host], "flavor")[0]
            raise Failure(
                f"Nova gave up resizing {resize.host} to {resize.flavor}: {self._why_given_up(server)}\n"
                f"  The server is {server.status}, and keeps flavor {has}. Apply again later, or change {setting}."
            )

    @cached_property
    def _flavors(self) -> list[Any]:
        return list(self.cloud.compute.flavors())

    def _compare(self, host: str, server: Any) -> Resize | None:
        if server.status == "ERROR":  # it is reported, or made anew with the right flavor
            return None
        (setting, wanted), has = self.topology.server_option(self.topology.hosts[host], "flavor"), _flavor_of(server)
        name = has["original_name"]
        if wanted == name or (flavor := choose(setting, wanted, self._flavors)).name == name:
            unfinished = server.status in ("RESIZE", UNCONFIRMED) and not is_off_and_unconfirmed(server)
            return Resize(host, name, has["ram"] * MB, {}) if unfinished else None
        _refuse_smaller_disks(host, server, setting, flavor)
        if server.status not in _RESIZABLE:
            raise Failure(f"{host}'s server is {server.status}, so it cannot be resized.\n  Apply once it runs again.")
        more = {"vCPU": flavor.vcpus - has["vcpus"], "memory MB": flavor.ram - has["ram"]}
        needs = {name: amount for name, amount in more.items() if amount > 0}
        return Resize(host, flavor.name, flavor.ram * MB, needs, flavor.id)

    def _why_given_up(self, server: Any) -> str:
        """By default only an administrator is told. A member sees how far the request came."""
        compute = self.cloud.compute
        request = next(action.request_id for action in compute.server_actions(server) if action.action == "resize")
        events = compute.get_server_action(request, server).events or []
        if told := next((event.details for event in events if event.details), None):
            return str(told)
        if events and not any(event.event.startswith("compute_") for event in events):
            return f"it found no valid host, most likely since none has room (request {request})."
        return f"the cloud's operators find why under request {request}."


def is_off_and_unconfirmed(server: Any) -> bool:
    """Someone resized it while it was stopped. Nova starts it only after the confirmation."""
    return bool(server.status == UNCONFIRMED and server.power_state == _POWERED_OFF)


def wait_until_moved(cloud: Cloud, stock: Stock, hosts: Collection[str], fresh: bool = True) -> None:
    wait_for(cloud, stock, "server", lambda key, server: key in hosts and server.status in MOVING, fresh=fresh)


def confirm(cloud: Cloud, server: Any) -> None:
    def unconfirmed() -> list[str]:
        return [server.name] if cloud.compute.get_server(server.id).status == UNCONFIRMED else []

    if server.status != UNCONFIRMED:  # some clouds confirm by themselves
        return
    try:
        cloud.compute.confirm_server_resize(server.id)
    except BadRequestException:
        pass  # Nova's answer while an earlier confirmation is under way
    except ConflictException:
        if unconfirmed():
            raise
    poll("server", [server.name], unconfirmed)


def _flavor_of(server: Any) -> Any:
    # With get(), since for server.flavor the SDK builds a new object each time, in milliseconds.
    return server.get("flavor")


def _refuse_smaller_disks(host: str, server: Any, setting: str, flavor: Any) -> None:
    """Nova would take the request, and drop it later without a word."""
    has = _flavor_of(server)
    disks = {"ephemeral": (has["ephemeral"], flavor.ephemeral)}
    if server.image and server.image.id:  # a boot volume keeps its size, whatever the flavor
        disks["root"] = (has["disk"], flavor.disk)
    for disk, (size, new_size) in disks.items():
        if new_size < size:
            raise BadInput(
                f"{host}'s {disk} disk is {size} GB, and cannot shrink to the {new_size} GB of {flavor.name}.\n"
                f"  Set {setting} to {has['original_name']}, or to a flavor with as large a disk."
            )
