"""Volumes and servers. Nothing here shrinks, replaces or deletes a volume."""

import base64
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.steps import SHARED, Step, Wave, choose, wait_for
from dmsctl.cloud.stock import Stock
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.model.topology import Host
from dmsctl.model.values import GB, format_size
from dmsctl.services import TABLE

_VOLUME_AT_REST = ("available", "in-use", "reserved")


class Servers:
    def __init__(self, cloud: Cloud, stock: Stock, environment: Environment, user_data: Callable[[Host], str]) -> None:
        self.cloud, self.stock, self.environment, self.user_data = cloud, stock, environment, user_data
        self.settings, self.hosts = environment.platform.openstack, environment.topology.hosts

    def volume_wave(self) -> Wave:
        """Cinder works on these while the network is being made."""
        stillborn = [host for host in self.hosts.values() if self._never_started(host)]
        steps = [step for host in self.hosts.values() for step in self._volume_steps(host)]
        steps += (
            Step(host.name, "server that never started", "delete", partial(self._delete, host)) for host in stillborn
        )
        return Wave([*steps, *self._group_steps()])

    def waves(self, volumes_change: bool) -> list[Wave]:
        launches = [step for host in self.hosts.values() for step in self._server_steps(host)]
        attachments = [step for host in self.hosts.values() for step in self._attachment_steps(host)]
        return [
            Wave([], partial(self._settle_volumes, fresh=not volumes_change)),
            Wave(launches, partial(self._settle_servers, fresh=not launches)),
            Wave(attachments, partial(self._settle_attachments, fresh=not attachments)),
        ]

    @cached_property
    def _image(self) -> Any:
        # A cloud may have thousands, so all are listed only to suggest one.
        named = list(self.cloud.image.images(name=self.settings.image))
        return choose("openstack.image", self.settings.image or "", named or self.cloud.image.images())

    @cached_property
    def _flavors(self) -> list[Any]:
        return list(self.cloud.compute.flavors())

    @cached_property
    def _zones(self) -> list[Any]:
        return list(self.cloud.compute.availability_zones())

    @cached_property
    def _volume_zones(self) -> list[str]:
        return [zone.name for zone in self.cloud.block_storage.availability_zones()]

    @cached_property
    def _volume_types(self) -> list[Any]:
        return list(self.cloud.block_storage.types())

    def _setting(self, host: Host, name: str) -> tuple[str, Any]:
        """Return where a host's setting comes from, and its value."""
        own = getattr(host.entry, name)
        return (f"hosts.{host.key}.{name}", own) if own else (f"openstack.{name}", getattr(self.settings, name))

    def _zone(self, host: Host) -> tuple[str, str | None]:
        setting, zones = self._setting(host, "availability_zones")
        return setting, zones[(host.number - 1) % len(zones)] if zones else None

    def _never_started(self, host: Host) -> bool:
        server = self.stock.ours["server"].get(host.name)
        return bool(server and server.status == "ERROR" and not server.launched_at)

    def _server(self, host: Host) -> Any:
        return None if self._never_started(host) else self.stock.ours["server"].get(host.name)

    def _delete(self, host: Host) -> None:
        self.cloud.compute.delete_server(server := self.stock.ours["server"][host.name])
        self.cloud.compute.wait_for_delete(server, interval=0.5, wait=600)

    def _volume_steps(self, host: Host) -> Iterator[Step]:
        if not host.entry.volume:
            return
        size, volume = host.entry.volume // GB, self.stock.ours["volume"].get(host.name)
        resource, (setting, kind) = f"volume of {format_size(host.entry.volume)}", self._setting(host, "volume_type")
        if not volume:
            options = {"name": f"{self.environment.name}-{host.name}", "size": size}
            options |= {"volume_type": choose(setting, kind, self._volume_types).id} if kind else {}
            # Cinder's zones need not be Nova's.
            options |= (
                {"availability_zone": zone} if (zone := self._zone(host)[1]) and zone in self._volume_zones else {}
            )

            def create() -> None:
                self.cloud.block_storage.create_volume(**options, metadata={"dmsctl": self.stock.mark(host.name)})

            yield Step(host.name, resource, "create", create, {"volume": 1, "volume GB": size})
        elif size < volume.size:
            raise BadInput(f"{host.name}'s volume is {volume.size} GB and cannot shrink to {size} GB.\n  Set it back.")
        elif (
            kind and kind != volume.volume_type and choose(setting, kind, self._volume_types).name != volume.volume_type
        ):
            raise BadInput(f"{host.name}'s volume is of type {volume.volume_type}, not {kind}.\n  Set {setting} back.")
        elif size > volume.size and volume.status != "extending":
            grow = partial(self.cloud.block_storage.extend_volume, volume, size)
            yield Step(host.name, resource, "grow", grow, {"volume GB": size - volume.size})

    def _group_key(self, host: Host) -> str | None:
        return next((key for part in host.parts if (key := TABLE[part].spread)), None)

    def _group_steps(self) -> Iterator[Step]:
        def create(key: str) -> None:
            # Soft, so that a cloud with fewer hypervisors than we have servers still takes them.
            made = self.cloud.compute.create_server_group(name=self.stock.mark(key), policies=["soft-anti-affinity"])
            self.stock.ours["server group"][key] = made

        needed = {key for host in self.hosts.values() if not self._server(host) and (key := self._group_key(host))}
        for key in sorted(needed - self.stock.ours["server group"].keys()):
            yield Step(SHARED, f"server group {key}", "create", partial(create, key), {"server group": 1})

    def _server_steps(self, host: Host) -> Iterator[Step]:
        (setting, flavor_name), (zone_setting, zone) = self._setting(host, "flavor"), self._zone(host)
        if server := self._server(host):
            has = server.flavor.original_name
            if flavor_name != has and choose(setting, flavor_name, self._flavors).name != has:
                raise BadInput(f"{host.name} has flavor {has}.\n  Resize it in OpenStack, or set {setting} back.")
            if zone and server.availability_zone and zone != server.availability_zone:
                raise BadInput(
                    f"{host.name} is in zone {server.availability_zone}, and cannot move.\n  Set {zone_setting} back."
                )
            if server.status == "SHUTOFF" and not server.task_state:
                yield Step(host.name, "server", "start", partial(self.cloud.compute.start_server, server))
            return

        flavor, boot_size = choose(setting, flavor_name, self._flavors), self._setting(host, "boot_volume")[1]
        options = {
            "flavor_id": flavor.id,
            **({"availability_zone": choose(zone_setting, zone, self._zones).name} if zone else {}),
        }
        needs = {"server": 1, "vCPU": flavor.vcpus, "memory MB": flavor.ram}
        needs |= {"volume": 1, "volume GB": boot_size // GB} if boot_size else {}
        # A server that never started gives its own share back first.
        needs = {} if self._never_started(host) else needs
        yield Step(
            host.name, "server", "create", partial(self._launch, host, self._image.id, boot_size, options), needs
        )

    def _launch(self, host: Host, image: str, boot_size: int | None, options: dict[str, Any]) -> None:
        root = {"uuid": image, "source_type": "image", "boot_index": 0, "delete_on_termination": True}
        if boot_size:
            disks = [{**root, "destination_type": "volume", "volume_size": boot_size // GB}]
        else:
            disks, options = [{**root, "destination_type": "local"}], {**options, "image_id": image}
        if volume := self.stock.ours["volume"].get(host.name):
            data = {"uuid": volume.id, "source_type": "volume", "destination_type": "volume", "boot_index": -1}
            disks.append({**data, "delete_on_termination": False})
        if key := self._group_key(host):
            options = {**options, "scheduler_hints": {"group": self.stock.ours["server group"][key].id}}
        self.cloud.compute.create_server(
            name=f"{self.environment.name}-{host.name}",
            metadata={"dmsctl": self.stock.mark(host.name)},
            networks=[{"port": self.stock.ours["port"][host.name].id}],
            block_device_mapping=disks,
            user_data=base64.b64encode(self.user_data(host).encode()).decode(),
            **options,
        )

    def _attachment_steps(self, host: Host) -> Iterator[Step]:
        volume, server = self.stock.ours["volume"].get(host.name), self._server(host)
        if volume and (
            others := {a["server_id"] for a in volume.attachments} - {s.id for _, s in self.stock.every("server")}
        ):
            raise BadInput(f"{host.name}'s volume is attached to server {others.pop()}.\n  Detach it there first.")

        def attach() -> None:
            self.cloud.compute.create_volume_attachment(server, self.stock.ours["volume"][host.name].id)

        if server and host.entry.volume and not (volume and volume.id in [a.id for a in server.attached_volumes]):
            yield Step(host.name, "volume", "attach", attach)

    def _settle_volumes(self, fresh: bool) -> None:
        def busy(key: str, volume: Any) -> bool:
            if key in self.hosts and volume.status.startswith("error"):
                raise Failure(
                    f"{key}'s volume {volume.id} is in state {volume.status}.\n  Ask the cloud's operators why."
                )
            return key in self.hosts and volume.status not in _VOLUME_AT_REST

        wait_for(self.cloud, self.stock, "volume", busy, fresh=fresh)

    def _settle_servers(self, fresh: bool) -> None:
        def busy(key: str, server: Any) -> bool:
            return key in self.hosts and bool(server.status == "BUILD" or server.task_state == "powering-on")

        wait_for(self.cloud, self.stock, "server", busy, fresh=fresh)
        failed = [
            (key, server)
            for key, server in self.stock.every("server")
            if key in self.hosts and server.status == "ERROR"
        ]
        if reasons := [
            f"{key}'s server is in ERROR: {(server.fault or {}).get('message', 'Nova gives no reason')}"
            for key, server in failed
        ]:
            raise Failure("\n".join([*reasons, "  The next apply makes a server anew if it never started."]))

    def _settle_attachments(self, fresh: bool) -> None:
        def busy(key: str, volume: Any) -> bool:
            return key in self.hosts and volume.status in ("reserved", "attaching")

        if not fresh:
            wait_for(self.cloud, self.stock, "volume", busy)
