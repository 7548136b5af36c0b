"""Nova servers. Only one that never started is ever replaced."""

import base64
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.resizing import ASLEEP, confirm, is_off_and_unconfirmed
from dmsctl.cloud.steps import SHARED, Step, Wave, choose, poll, wait_for
from dmsctl.cloud.stock import BOOT, Stock, name_for, read_all
from dmsctl.cloud.upkeep import is_attached, server_metadata, takes_metadata
from dmsctl.cloud.volumes import Volumes
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.model.topology import Host
from dmsctl.services import TABLE

_GROUP_SIZE = 10  # Nova's usual limit
_STARTING = ("BUILD", "REBOOT", "HARD_REBOOT", "REBUILD")
_STARTING_TASKS = ("powering-on", "unpausing", "resuming", "unshelving", "spawning")


class Servers:
    def __init__(self, cloud: Cloud, stock: Stock, environment: Environment, user_data: Callable[[Host], str]) -> None:
        self.cloud, self.stock, self.environment, self.user_data = cloud, stock, environment, user_data
        self.topology, self.hosts = environment.topology, environment.topology.hosts
        self.volumes = Volumes(cloud, stock, environment)
        self._launched: dict[str, str] = {}

    def first_steps(self) -> list[Step]:
        """Cinder works on these while the network is being made."""
        _refuse_errors((name, server) for name, host in self.hosts.items() if (server := self._server(host)))
        steps = list(self._group_steps())
        for host in self.hosts.values():
            steps += self.volumes.data_steps(host)
            if not self._server(host):
                steps += self.volumes.boot_steps(host, lambda: self._image.id)
            if self._never_started(host):
                steps.append(Step(host.name, "server that never started", "delete", partial(self._delete, host)))
        return steps

    def waves(self, volumes_change: bool, while_they_build: list[Wave]) -> list[Wave]:
        launches = [step for host in self.hosts.values() for step in self._server_steps(host)]
        attachments = [step for host in self.hosts.values() for step in self._attachment_steps(host)]
        returning = {name for name, host in self.hosts.items() if self._lacks_its_volume(host)}
        stops = [self._stop_step(name) for name in sorted(returning) if self._is_running(name)]
        return [
            Wave([], partial(self.volumes.settle, fresh=not volumes_change)),
            Wave(stops, partial(self._wait_until_stopped, {step.host for step in stops})),
            self._attachment_wave([step for step in attachments if step.host in returning]),
            Wave(launches, partial(self._settle, fresh=not launches), while_they_build),
            self._attachment_wave([step for step in attachments if step.host not in returning]),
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

        needed = {key for host in self.hosts.values() if (key := self._group_key(host))}
        for key in sorted(needed - self.stock.ours["server group"].keys()):
            yield Step(SHARED, f"server group {key}", "create", partial(create, key), {"server group": 1})

    def _server_steps(self, host: Host) -> Iterator[Step]:
        if server := self._server(host):
            self._refuse_differences(host, server)
            is_off = (server.status == "SHUTOFF" and not server.task_state) or is_off_and_unconfirmed(server)
            if is_off or (self._lacks_its_volume(host) and self._is_running(host.name)):
                yield Step(host.name, "server", "start", partial(self._start, server), gives_access=True)
            elif (verb := ASLEEP.get(server.status)) and not server.task_state:
                wake = partial(getattr(self.cloud.compute, f"{verb}_server"), server.id)
                yield Step(host.name, "server", verb, wake, gives_access=True)
            return
        self._refuse_taken_port(host)
        flavor = choose(*self.topology.server_option(host, "flavor"), self._flavors)
        options = {"flavor_id": flavor.id}
        if zone := self.topology.zone(host):
            setting = self.topology.server_option(host, "availability_zones")[0]
            options["availability_zone"] = choose(setting, zone, self._zones).name
        # A server that never started gives its own share back first.
        needs = {} if self._never_started(host) else {"server": 1, "vCPU": flavor.vcpus, "memory MB": flavor.ram}
        launch = partial(self._launch, host, self._image.id, options)
        yield Step(host.name, "server", "create", launch, needs, gives_access=True)

    def _lacks_its_volume(self, host: Host) -> bool:
        """A file system that lost its disk works again only after a boot, so the server is off when it gets it back."""
        server, volume = self._server(host), self.stock.ours["volume"].get(host.name)
        had_one = server and server.status != "BUILD" and host.entry.volume and "volume" in server.metadata
        return bool(had_one and not (volume and is_attached(volume, server)))

    def _is_running(self, name: str) -> bool:
        return bool(self.stock.ours["server"][name].status == "ACTIVE")

    def _stop_step(self, name: str) -> Step:
        return Step(name, "server", "stop", partial(self.cloud.compute.stop_server, self.stock.ours["server"][name].id))

    def _wait_until_stopped(self, names: set[str]) -> None:
        wait_for(self.cloud, self.stock, "server", lambda key, _: key in names and self._is_running(key), fresh=True)

    def _start(self, server: Any) -> None:
        confirm(self.cloud, server)
        self.cloud.compute.start_server(server)

    def _refuse_differences(self, host: Host, server: Any) -> None:
        if (zone := self.topology.zone(host)) and server.availability_zone not in (None, "", zone):
            raise BadInput(f"{host.name} is in zone {server.availability_zone}, and cannot move.\n  Set it back.")
        if (login := server.metadata.get("login", self.topology.login)) != self.topology.login:
            raise BadInput(f"{host.name} was made with the login {login}.\n  Set openstack.user to {login}.")
        if server.status == "RESCUE":
            raise Failure(f"{host.name}'s server is in rescue mode.\n  End that: openstack server unrescue {server.id}")
        port = self.stock.ours["port"].get(host.name)
        if server.status != "BUILD" and not (port and port.device_id == server.id):
            raise Failure(
                f"{host.name}'s server has lost its port, and would not set up another.\n"
                f"  dmsctl rebuild {host.name} makes a new server around its volume."
            )
        if self._lacks_its_volume(host) and host.name not in self.stock.ours["volume"]:
            raise Failure(
                f"{host.name}'s volume {server.metadata['volume']} is gone, and a blank one has none of its data.\n"
                f"  dmsctl rebuild {host.name} makes a new one, and restores what it held."
            )

    def _refuse_taken_port(self, host: Host) -> None:
        if (port := self.stock.ours["port"].get(host.name)) and not self._never_started(host):
            for server in (server for server in self.stock.listed["server"] if server.id == port.device_id):
                raise BadInput(
                    f"{host.name}'s port is on server {server.id}, which lacks {host.name}'s name and mark.\n"
                    f"  Name it {name_for(self.environment.name, host.name, 'server')} again, or take the port off it."
                )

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
            name=name_for(self.environment.name, host.name, "server"),
            metadata=server_metadata(self.stock, self.environment, host.name, volume),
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
            made, now = (self.stock.ours[kind][host.name] for kind in ("volume", "server"))
            if takes_metadata(now):
                self.cloud.compute.set_server_metadata(server.id, volume=made.id)
            self.cloud.compute.create_volume_attachment(server, made.id)

        if server and host.entry.volume and not (volume and is_attached(volume, server)):
            yield Step(host.name, "volume", "attach", attach)

    def _attachment_wave(self, steps: list[Step]) -> Wave:
        return Wave(steps, partial(self.volumes.settle_attachments, fresh=not steps))

    def _settle(self, fresh: bool) -> None:
        def busy(key: str, server: Any) -> bool:
            return key in self.hosts and (server.status in _STARTING or server.task_state in _STARTING_TASKS)

        def building() -> list[str]:
            # Without details: for those, Nova asks Neutron, which is busy with the new servers' ports.
            listed = read_all(partial(self.cloud.compute.servers, details=False, status="BUILD"))
            return [self._launched[server.id] for server in listed if server.id in self._launched]

        poll("server", list(self._launched.values()), building)
        self._launched.clear()
        wait_for(self.cloud, self.stock, "server", busy, fresh=fresh)
        _refuse_errors((key, server) for key, server in self.stock.every("server") if key in self.hosts)


def _refuse_errors(servers: Iterable[tuple[str, Any]]) -> None:
    if reasons := [
        f"{key}'s server is in ERROR: {(server.fault or {}).get('message', 'Nova gives no reason')}"
        for key, server in servers
        if server.status == "ERROR"
    ]:
        advice = "  The next apply makes a server anew if it never started. For any other, there is dmsctl rebuild."
        raise Failure("\n".join([*reasons, advice]))
