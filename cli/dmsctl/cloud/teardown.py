"""Deleting what carries the environment's mark, in an order that OpenStack accepts."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.lock import is_lock
from dmsctl.cloud.networking import router_ports
from dmsctl.cloud.resizing import MOVING, UNCONFIRMED, confirm
from dmsctl.cloud.steps import SHARED, Step, Wave, poll, wait_for
from dmsctl.cloud.stock import BOOT, MAIN, Stock
from dmsctl.errors import Failure

OF_A_HOST = ("server", "volume", BOOT, "port", "floating IP")
_VOLUMES = ("volume", BOOT)


def teardown_waves(cloud: Cloud, stock: Stock, goes: Callable[[str, str], bool]) -> list[Wave]:
    """`goes` says, from a kind and a key, whether to delete it."""
    network = cloud.network

    def steps(kind: str, delete: Callable[[Any], object]) -> list[Step]:
        return [
            Step(key if kind in OF_A_HOST else SHARED, _label(kind, key, resource), "delete", partial(delete, resource))
            for key, resource in stock.every(kind)
            if goes(kind, key) and not is_lock(key)
        ]

    def servers_gone() -> None:
        wait_for(cloud, stock, "server", lambda key, _: goes("server", key))
        # A volume can be deleted only at rest, and a killed run may have left one being made.
        for kind in _VOLUMES:
            wait_for(cloud, stock, kind, partial(still_in_use, kind))

    def still_in_use(kind: str, key: str, volume: Any) -> bool:
        return goes(kind, key) and _is_busy(stock, key, volume)

    def volumes_gone() -> None:
        for kind in _VOLUMES:
            wait_for(cloud, stock, kind, partial(volume_remains, kind))

    def volume_remains(kind: str, key: str, volume: Any) -> bool:
        if goes(kind, key) and volume.status == "error_deleting":
            raise Failure(f"Cinder could not delete {key}'s volume {volume.id}.\n  Ask the cloud's operators why.")
        return goes(kind, key)

    interfaces = [
        Step(
            SHARED,
            "router interface",
            "delete",
            partial(network.remove_interface_from_router, port.device_id, subnet.id),
        )
        for key, subnet in stock.every("subnet")
        if goes("subnet", key)
        for port in router_ports(stock, subnet)
    ]
    # Deleting a running server cuts its power, and a volume that stays deserves better.
    keeping = {key: server for key, server in stock.every("server") if goes("server", key) and not goes("volume", key)}
    running = {key: server for key, server in keeping.items() if server.status in ("ACTIVE", UNCONFIRMED, *MOVING)}

    def stop(key: str, server: Any) -> None:
        if server.status != "ACTIVE":  # Nova stops none in the middle of a resize
            poll("server", [key], lambda: [key] if cloud.compute.get_server(server.id).status in MOVING else [])
            confirm(cloud, cloud.compute.get_server(server.id))
            server = cloud.compute.get_server(server.id)
        if server.status == "ACTIVE":
            cloud.compute.stop_server(server)

    stops = [
        Step(key, "server", "stop", partial(stop, key, server))
        for key, server in running.items()
        if not server.task_state or server.status in MOVING
    ]

    def stopped() -> None:
        wait_for(
            cloud, stock, "server", lambda key, server: key in running and server.status == "ACTIVE", fresh=not stops
        )

    return [
        Wave(stops, stopped),
        Wave([*steps("server", cloud.compute.delete_server), *steps("floating IP", network.delete_ip)], servers_gone),
        Wave(
            [
                *steps("volume", cloud.block_storage.delete_volume),
                *steps(BOOT, cloud.block_storage.delete_volume),
                *steps("port", network.delete_port),
                *steps("server group", cloud.compute.delete_server_group),
            ]
        ),
        Wave([*interfaces, *steps("security group", network.delete_security_group)]),
        Wave([*steps("router", network.delete_router), *steps("subnet", network.delete_subnet)]),
        Wave(steps("network", network.delete_network), volumes_gone),
    ]


def _is_busy(stock: Stock, key: str, volume: Any) -> bool:
    if servers := {a["server_id"] for a in volume.attachments} & {server.id for server in stock.listed["server"]}:
        raise Failure(f"{key}'s volume is attached to server {servers.pop()}.\n  Detach it there first.")
    return not (volume.status == "available" or volume.status.startswith("error"))


def _label(kind: str, key: str, resource: Any) -> str:
    if kind == "volume":
        return f"volume of {resource.size} GB, with all data on it"
    if kind == "floating IP":
        return f"floating IP {resource.floating_ip_address}"
    return kind if key == MAIN or kind in OF_A_HOST else f"{kind} {key}"
