"""Cinder volumes. Nothing here shrinks, replaces or deletes one."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.steps import Step, choose, wait_for
from dmsctl.cloud.stock import BOOT, MARK_KEYS, Stock, name_for
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.model.topology import Host
from dmsctl.model.values import GB, format_size

# Not a backup or a migration: those can take days, and the server goes on meanwhile.
_BEING_MADE = ("creating", "downloading", "extending")


class Volumes:
    def __init__(self, cloud: Cloud, stock: Stock, environment: Environment) -> None:
        self.cloud, self.api, self.stock, self.environment = cloud, cloud.block_storage, stock, environment
        self.topology = environment.topology

    def data_steps(self, host: Host) -> Iterator[Step]:
        if not host.entry.volume:
            return
        size, volume = host.entry.volume // GB, self.stock.ours["volume"].get(host.name)
        if not volume:
            yield self._create(host, "volume", size)
            return
        setting, kind = self.topology.server_option(host, "volume_type")
        if size < volume.size:
            raise BadInput(
                f"{host.name}'s volume is {volume.size} GB and cannot shrink to {size} GB.\n"
                f"  Set hosts.{host.key}.volume to {volume.size} GB."
            )
        if kind and kind != volume.volume_type and choose(setting, kind, self._types).name != volume.volume_type:
            raise BadInput(f"{host.name}'s volume is of type {volume.volume_type}, not {kind}.\n  Set {setting} back.")
        _refuse_failed_growth(host, volume)
        if size > volume.size and volume.status != "extending":
            needs = dict.fromkeys(("volume GB", f"{volume.volume_type} volume GB"), size - volume.size)
            grow = partial(self.api.extend_volume, volume, size)
            yield Step(host.name, f"volume of {format_size(host.entry.volume)}", "grow", grow, needs)

    def boot_steps(self, host: Host, image: Callable[[], str]) -> Iterator[Step]:
        """Nova could make it, but with no mark, and it gives up on a slow one and leaves it behind."""
        size = self.topology.server_option(host, "boot_volume")[1]
        if size and host.name not in self.stock.ours[BOOT]:
            yield self._create(host, BOOT, size // GB, image_id=image())

    def settle(self, fresh: bool) -> None:
        def busy(key: str, volume: Any) -> bool:
            if key in self.topology.hosts and volume.status == "error":
                raise Failure(f"Cinder could not make {key}'s volume {volume.id}.\n  Ask the cloud's operators why.")
            return key in self.topology.hosts and volume.status in _BEING_MADE

        wait_for(self.cloud, self.stock, "volume", busy, fresh=fresh)
        for name, volume in self.stock.ours["volume"].items():
            if name in self.topology.hosts:
                _refuse_failed_growth(self.topology.hosts[name], volume)
        wait_for(self.cloud, self.stock, BOOT, busy, fresh=True)

    def settle_attachments(self, fresh: bool) -> None:
        def busy(key: str, volume: Any) -> bool:
            return key in self.topology.hosts and volume.status in ("reserved", "attaching")

        if not fresh:
            wait_for(self.cloud, self.stock, "volume", busy)

    @cached_property
    def _types(self) -> list[Any]:
        return list(self.api.types())

    @cached_property
    def _zones(self) -> list[str]:
        return [zone.name for zone in self.api.availability_zones()]

    def _create(self, host: Host, kind: str, size: int, **options: Any) -> Step:
        options |= {"name": name_for(self.environment.name, host.name, kind), "size": size}
        needs = {"volume": 1, "volume GB": size}
        setting, wanted_type = self.topology.server_option(host, "volume_type")
        if wanted_type:
            chosen = choose(setting, wanted_type, self._types)
            options["volume_type"] = chosen.id
            needs |= {f"{chosen.name} {name}": amount for name, amount in needs.items()}
        if (zone := self.topology.zone(host)) and zone in self._zones:  # Cinder's zones need not be Nova's
            options["availability_zone"] = zone

        def create() -> None:
            self.api.create_volume(**options, metadata={MARK_KEYS[kind]: self.stock.mark(host.name)})

        return Step(host.name, f"{kind} of {format_size(size * GB)}", "create", create, needs)


def _refuse_failed_growth(host: Host, volume: Any) -> None:
    if volume.status == "error_extending" and (host.entry.volume or 0) > volume.size * GB:
        raise Failure(
            f"Cinder could not grow {host.name}'s volume {volume.id}, which stays at {volume.size} GB.\n"
            "  Ask the cloud's operators why, and to reset its state. Until then, set its size back."
        )
