"""A user of the cloud who makes networks and servers by hand, and leaves their removal on `cleanup`."""

import base64
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass

import openstack
import yaml
from tests.scenarios.deployment import eventually

from dmsctl.lab.machine import make_ssh_key


@dataclass
class Server:
    id: str
    port: openstack.network.v2.port.Port
    floating_ip: str | None = None

    @property
    def address(self):
        return self.port.fixed_ips[0]["ip_address"]


class Tenant:
    def __init__(self, cloud, folder):
        self.cleanup = ExitStack()
        self.api = self.cleanup.enter_context(openstack.connect(**cloud.clouds()["lab"], load_yaml_config=False))
        self.folder = folder
        self.image = self.api.image.find_image("Debian 12", ignore_missing=False)
        self.public = self.api.network.find_network("public", ignore_missing=False)
        cloud.write_credentials(folder)
        make_ssh_key(folder / "key")
        make_ssh_key(folder / "host_key")
        self.host_key = (folder / "host_key.pub").read_text().strip()
        (folder / "known_hosts").write_text(f"* {self.host_key}\n")
        self.keypair = self.api.compute.create_keypair(name=folder.name, public_key=(folder / "key.pub").read_text())
        self.cleanup.callback(self.api.compute.delete_keypair, self.keypair)

    def subnet(self, cidr):
        network = self._make("network", name="private")
        return self._make("subnet", network_id=network.id, cidr=cidr, ip_version=4)

    def router(self, subnet):
        router = self._make("router", external_gateway_info={"network_id": self.public.id})
        self.api.network.add_interface_to_router(router, subnet=subnet.id)
        self.cleanup.callback(self.api.network.remove_interface_from_router, router, subnet=subnet.id)

    def group(self, name):
        return self._make("security_group", name=name)

    def allow(self, group, protocol, port=None, **remote):
        return self.api.network.create_security_group_rule(
            security_group_id=group.id,
            direction="ingress",
            protocol=protocol,
            port_range_min=port,
            port_range_max=port,
            **remote,
        )

    def volume(self, size):
        storage = self.api.block_storage
        volume = storage.create_volume(size=size, volume_type="fast")
        self.cleanup.callback(storage.wait_for_delete, volume, interval=0.3)
        self.cleanup.callback(storage.delete_volume, volume)
        return storage.wait_for_status(volume, "available", interval=0.3)

    def server(self, name, subnet, group, address, public=False, commands=(), **options):
        port = self._make(
            "port", network_id=subnet.network_id, fixed_ips=[{"ip_address": address}], security_group_ids=[group.id]
        )
        host_keys = {"ed25519_private": (self.folder / "host_key").read_text(), "ed25519_public": self.host_key}
        settings = {"ssh_keys": host_keys, **({"runcmd": list(commands)} if commands else {})}
        created = self.api.compute.create_server(
            name=name,
            flavor_id=self.api.compute.find_flavor("m1.small", ignore_missing=False).id,
            networks=[{"port": port.id}],
            key_name=self.keypair.name,
            user_data=base64.b64encode(f"#cloud-config\n{yaml.safe_dump(settings)}".encode()).decode(),
            **{"image_id": self.image.id, **options},
        )
        server = Server(created.id, port)
        self.cleanup.callback(self.delete, server)
        if public:
            server.floating_ip = self._make("ip", floating_network_id=self.public.id, port_id=port.id).name
        return server

    def delete(self, server):
        self.api.compute.delete_server(server.id)
        eventually(lambda: server.id not in [listed.id for listed in self.api.compute.servers(details=False)])

    def wait_for(self, server, status):
        def settled():
            current = self.api.compute.get_server(server.id)
            assert current.status in (status, "BUILD") or not current.fault, current.fault
            return current.status == status and not current.task_state and current

        return eventually(settled)

    def console(self, server):
        return self.api.compute.get_server_console_output(server.id)["output"]

    def wait_for_cloud_init(self, server):
        self.wait_for(server, "ACTIVE")
        eventually(lambda: "Datasource DataSourceConfigDrive" in self.console(server))

    def ssh(self, server, command, user="debian"):
        options = ["BatchMode=yes", "StrictHostKeyChecking=yes", f"UserKnownHostsFile={self.folder}/known_hosts"]
        ssh = ["ssh", "-F", self.folder / "ssh_config", "-i", self.folder / "key", *(f"-o{o}" for o in options)]
        destination = f"{user}@{server.floating_ip}"
        return subprocess.run(
            [*ssh, destination, command], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
        )

    def run(self, server, command):
        done = self.ssh(server, command)
        assert not done.returncode, done.stdout + done.stderr
        return done.stdout.strip()

    def _make(self, kind, **attributes):
        resource = getattr(self.api.network, f"create_{kind}")(**attributes)
        self.cleanup.callback(getattr(self.api.network, f"delete_{kind}"), resource)
        return resource
