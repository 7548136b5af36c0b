"""What a cloud's administrators would have set up before the first user comes."""

import json
import os
import sys

import openstack
from tests.cloud.layout import PORTS, PROJECT_OF, PUBLIC_GATEWAY, PUBLIC_NETWORK, REGION, login

_CATALOG = {
    "placement": ("placement", ""),
    "glance": ("image", ""),
    "neutron": ("network", ""),
    "cinder": ("block-storage", "/v3"),
    "nova": ("compute", "/v2.1"),
}


def seed_identity(cloud, passwords):
    identity = cloud.identity
    for name, (kind, path) in _CATALOG.items():
        service, url = identity.create_service(name=name, type=kind), f"http://127.0.0.1:{PORTS[name]}{path}"
        for interface in ("public", "internal"):
            identity.create_endpoint(service_id=service.id, interface=interface, region_id=REGION, url=url)
    project, member = identity.create_project(name="lab", domain_id="default"), identity.find_role("member")
    for name in (user for user in PROJECT_OF if PROJECT_OF[user] == project.name):
        user = identity.create_user(name=name, password=passwords[name], domain_id="default")
        identity.assign_project_role_to_user(project, user, member)
    # The services call each other as admin.
    identity.assign_project_role_to_user(cloud.current_project_id, cloud.current_user_id, identity.find_role("service"))


def seed_resources(cloud, passwords):
    cloud.compute.create_flavor(name="m1.small", vcpus=2, ram=2048, disk=20)
    cloud.compute.create_flavor(name="m1.medium", vcpus=4, ram=4096, disk=40)
    cloud.compute.create_flavor(name="m1.xlarge", vcpus=8, ram=16384, disk=160)
    # Guests boot from a folder on this machine, so the image's bytes are never used.
    cloud.image.create_image(
        "Debian 12", data=bytes(65536), disk_format="raw", container_format="bare", visibility="public"
    )
    for name in ("standard", "fast"):
        cloud.block_storage.create_type(name=name)
    public = cloud.network.create_network(
        name="public", is_router_external=True, provider_network_type="flat", provider_physical_network="public"
    )
    cloud.network.create_subnet(
        network_id=public.id, ip_version=4, cidr=PUBLIC_NETWORK, gateway_ip=PUBLIC_GATEWAY, is_dhcp_enabled=False
    )
    # Neutron makes a project's default group at first use, which would look like something that a test left.
    list(connect("lab", passwords).network.security_groups())


def connect(user, passwords):
    return openstack.connect(auth=login(user, passwords[user]), region_name=REGION, load_yaml_config=False)


def main(part):
    passwords = json.loads(os.environ["PASSWORDS"])
    {"identity": seed_identity, "resources": seed_resources}[part](connect("admin", passwords), passwords)


if __name__ == "__main__":
    main(sys.argv[1])
