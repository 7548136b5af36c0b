"""Nova servers. Only one that never started is ever replaced."""

import base64
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.resizing import confirm, is_off_and_unconfirmed
from dmsctl.cloud.steps import SHARED, Step, Wave, choose, poll, wait_for
from dmsctl.cloud.stock import BOOT, Stock, read_all
from dmsctl.cloud.volumes import Volumes
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.model.topology import Host
from dmsctl.services import TABLE

_GROUP_SIZE = 10  # Nova's usual limit


class Servers:
    def __init__(self, cloud: Cloud, stock: Stock, environment: Environment, user_data: Callable[[Host], str]) -> None:
        self.cloud, self.stock, self.environment, self.user_data = cloud, stock, environment, user_data
        self.topology, self.hosts = environment.topology, environment.topology.hosts
        self.volumes = Volumes(cloud, stock, environment)
        self._launched: dict[str, str] = {}

    def first_steps(self) -> list[Step]:
        """Cinder works on these while the network is being made."""
        steps = list(self._group_steps())
        for host in self.hosts.values():
            steps += self.volumes.data_steps(host)
            if not self._server(host):
                steps += self.volumes.boot_steps(host, lambda: self._image.id)
            if self._never_started(host):
                steps.append(Step(host.name, "server that never started", "delete", partial(self._delete, host)))
        return steps

    def waves(self, volumes_change: bool, while_they_build: Wave) -> list[Wave]:
        launches = [step for host in self.hosts.values() for step in self._server_steps(host)]
        attachments = [step for host in self.hosts.values() for step in self._attachment_steps(host)]
        return [
            Wave([], partial(self.volumes.settle, fresh=not volumes_change)),
            Wave(launches, partial(self._settle, fresh=not launches), [while_they_build]),
            Wave(attachments, partial(self.volumes.settle_attachments, fresh=not attachments)),
        ]

    @cached_property
    def _image(self) -> Any:
        # A cloud may have thousands, so all are listed only to suggest one.
        wanted = self.environment.platform.openstack.image or ""
        return choose(
            "openstack.image", wanted, list(self.cloud.image.images(name=wanted)) or self.cloud.image.images()
        )

    @cached_property
    def _flavors(self) -> list[Any]:
        return list(self.cloud.compute.flavors())

    @cached_property
    def _zones(self) -> list[Any]:
        return list(self.cloud.compute.availability_zones())

    def _never_started(self, host: Host) -> bool:
        server = self.stock.ours["server"].get(host.name)
        return bool(server and server.status == "ERROR" and not server.launched_at)

    def _server(self, host: Host) -> Any:
        return None if self._never_started(host) else self.stock.ours["server"].get(host.name)

    def _delete(self, host: Host) -> None:
        self.cloud.compute.delete_server(server := self.stock.ours["server"][host.name])
        self.cloud.compute.wait_for_delete(server, interval=0.5, wait=600)

    def _group_key(self, host: Host) -> str | None:
        key = next((key for part in host.parts if (key := TABLE[part].spread)), None)
        return key and (f"{key}-{batch + 1}" if (batch := (host.number - 1) // _GROUP_SIZE) else key)

    def _group_steps(self) -> Iterator[Step]:
        def create(key: str) -> None:
            # Soft, so that a cloud with fewer hypervisors than we have servers still takes them.
            made = self.cloud.compute.create_server_group(name=self.stock.mark(key), policies=["soft-anti-affinity"])
            self.stock.ours["server group"][key] = made

        needed = {key for host in self.hosts.values() if not self._server(host) and (key := self._group_key(host))}
        for key in sorted(needed - self.stock.ours["server group"].keys()):
            yield Step(SHARED, f"server group {key}", "create", partial(create, key), {"server group": 1})

    def _server_steps(self, host: Host) -> Iterator[Step]:
        if server := self._server(host):
            self._refuse_differences(host, server)
            if (server.status == "SHUTOFF" and not server.task_state) or is_off_and_unconfirmed(server):
                yield Step(host.name, "server", "start", partial(self._start, server))
            return
        flavor = choose(*self.topology.server_option(host, "flavor"), self._flavors)
        options = {"flavor_id": flavor.id}
        if zone := self.topology.zone(host):
            setting = self.topology.server_option(host, "availability_zones")[0]
            options["availability_zone"] = choose(setting, zone, self._zones).name
        # A server that never started gives its own share back first.
        needs = {} if self._never_started(host) else {"server": 1, "vCPU": flavor.vcpus, "memory MB": flavor.ram}
        yield Step(host.name, "server", "create", partial(self._launch, host, self._image.id, options), needs)

    def _start(self, server: Any) -> None:
        confirm(self.cloud, server)
        self.cloud.compute.start_server(server)

    def _refuse_differences(self, host: Host, server: Any) -> None:
        if (zone := self.topology.zone(host)) and server.availability_zone not in (None, "", zone):
            raise BadInput(f"{host.name} is in zone {server.availability_zone}, and cannot move.\n  Set it back.")
        if (login := server.metadata.get("login", self.topology.login)) != self.topology.login:
            raise BadInput(f"{host.name} was made with the login {login}.\n  Set openstack.user to {login}.")

    def _launch(self, host: Host, image: str, options: dict[str, Any]) -> None:
        def attached(volume: Any, boot_index: int) -> dict[str, Any]:
            kinds = {"source_type": "volume", "destination_type": "volume"}
            return {"uuid": volume.id, **kinds, "boot_index": boot_index, "delete_on_termination": False}

        if boot := self.stock.ours[BOOT].get(host.name):
            disks = [attached(boot, 0)]
        else:
            local = {"source_type": "image", "destination_type": "local", "delete_on_termination": True}
            disks, options = [{"uuid": image, "boot_index": 0, **local}], {**options, "image_id": image}
        if volume := self.stock.ours["volume"].get(host.name):
            disks.append(attached(volume, -1))
        if key := self._group_key(host):
            options = {**options, "scheduler_hints": {"group": self.stock.ours["server group"][key].id}}
        server = self.cloud.compute.create_server(
            name=f"{self.environment.name}-{host.name}",
            metadata={"dmsctl": self.stock.mark(host.name), "login": self.topology.login},
            networks=[{"port": self.stock.ours["port"][host.name].id}],
            block_device_mapping=disks,
            user_data=base64.b64encode(self.user_data(host).encode()).decode(),
            **options,
        )
        self._launched[server.id] = host.name

    def _attachment_steps(self, host: Host) -> Iterator[Step]:
        volume, server = self.stock.ours["volume"].get(host.name), self._server(host)
        if volume and (
            others := {a["server_id"] for a in volume.attachments} - {s.id for _, s in self.stock.every("server")}
        ):
            raise BadInput(f"{host.name}'s volume is attached to server {others.pop()}.\n  Detach it there first.")

        def attach() -> None:
            self.cloud.compute.create_volume_attachment(server, self.stock.ours["volume"][host.name].id)

        attached = [attachment["id"] for attachment in server.get("attached_volumes")] if server else []
        if server and host.entry.volume and not (volume and volume.id in attached):
            yield Step(host.name, "volume", "attach", attach)

    def _settle(self, fresh: bool) -> None:
        def busy(key: str, server: Any) -> bool:
            return key in self.hosts and bool(server.status == "BUILD" or server.task_state == "powering-on")

        def building() -> list[str]:
            # Without details: for those, Nova asks Neutron, which is busy with the new servers' ports.
            listed = read_all(partial(self.cloud.compute.servers, details=False, status="BUILD"))
            return [self._launched[server.id] for server in listed if server.id in self._launched]

        poll("server", list(self._launched.values()), building)
        self._launched.clear()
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
