"""The test cloud behaves like a real one where the provider's tests rely on it."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import openstack
import pytest
from tests.cloud.fixtures import cloud  # noqa: F401
from tests.cloud.layout import CLOUD, OPERATOR, PORTS, STRANGER
from tests.cloud.tenant import Tenant
from tests.scenarios.deployment import eventually

from dmsctl.lab.client import supervisor_pid

# ruff: noqa: F811 (tests name the imported fixture as a parameter)

GB = 1 << 30
CIDR = "10.20.0.0/24"
# Tells each caller, over TCP and UDP, which server it has reached and from which address.
ECHO = """
import socket, threading
def answer(peer): return f"{socket.gethostname()} {peer[0]}".encode()
def serve_udp(udp=socket.socket(type=socket.SOCK_DGRAM)):
    udp.bind(("", 7))
    while peer := udp.recvfrom(1)[1]: udp.sendto(answer(peer), peer)
threading.Thread(target=serve_udp).start()
tcp = socket.create_server(("", 7))
while True:
    connection, peer = tcp.accept()
    with connection: connection.sendall(answer(peer))
"""
ASK = """
import socket, sys
with socket.socket(type=socket.SOCK_DGRAM if sys.argv[2] == "udp" else socket.SOCK_STREAM) as call:
    call.settimeout(1)
    call.connect((sys.argv[1], 7))
    call.type == socket.SOCK_DGRAM and call.send(b"?")
    print(call.recv(99).decode(), end="")
"""
PING = """
import socket, sys
call = socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_ICMP)
call.settimeout(1)
call.sendto(bytes.fromhex("0800f7ff00000000"), (sys.argv[1], 0))
call.recv(99)
"""
START_ECHO = ["systemd-run", "python3", "-c", ECHO]


@pytest.fixture(scope="module")
def tenant(cloud, tmp_path_factory):
    tenant = Tenant(cloud, tmp_path_factory.mktemp("tenant"))
    with tenant.cleanup:
        yield tenant


@pytest.fixture(scope="module")
def site(tenant):
    """Two networks with the same addresses. Only the first has a router."""
    routed, island = tenant.subnet(CIDR), tenant.subnet(CIDR)
    tenant.router(routed)
    edge, inner = tenant.group("edge"), tenant.group("inner")
    tenant.allow(edge, "tcp", 22, remote_ip_prefix=f"{OPERATOR}/32")
    apart = tenant.api.compute.create_server_group(name="apart", policies=["soft-anti-affinity"])
    tenant.cleanup.callback(tenant.api.compute.delete_server_group, apart)
    placed = {"scheduler_hints": {"group": apart.id}, "availability_zone": "nova"}

    def report(gate):
        return f"python3 -c '{ASK}' {gate} tcp 2>/dev/null; echo ' <- the gate'"

    gate = tenant.server("gate", routed, edge, "10.20.0.10", public=True, commands=[START_ECHO], **placed)
    tenant.allow(edge, "tcp", 7, remote_ip_prefix="203.0.113.0/24")
    tenant.wait_for_cloud_init(gate)
    commands = [START_ECHO, report(gate.floating_ip)]
    private = tenant.server("private", routed, inner, "10.20.0.11", commands=commands, **placed)
    castaway = tenant.server("castaway", island, inner, "10.20.0.11", commands=commands)
    tenant.wait_for_cloud_init(private)
    tenant.wait_for_cloud_init(castaway)
    return SimpleNamespace(routed=routed, edge=edge, inner=inner, gate=gate, private=private, castaway=castaway)


def ask_from_outside(cloud, source, address):
    command = [*cloud.enter_prefix(source), sys.executable, "-c", ASK, address, "tcp"]
    return subprocess.run(command, capture_output=True, text=True).stdout


def ask_from_server(tenant, server, address, protocol="tcp"):
    return tenant.run(server, f"python3 -c '{ASK}' {address} {protocol} || true")


def disk(volume):
    return f"/dev/disk/by-id/virtio-{volume.id[:20]}"


def boot_id(tenant, server):
    return tenant.ssh(server, "cat /proc/sys/kernel/random/boot_id").stdout


def test_credentials_are_private_and_members_are_not_admins(cloud, tenant):
    assert (tenant.folder / "clouds.yaml").stat().st_mode & 0o777 == 0o600
    colleague = openstack.connect(**cloud.clouds()["colleague"], load_yaml_config=False)
    assert colleague.current_project_id == tenant.api.current_project_id
    assert colleague.current_user_id != tenant.api.current_user_id
    with pytest.raises(openstack.exceptions.ForbiddenException):
        colleague.compute.create_flavor(name="mine", vcpus=1, ram=1, disk=1)


def test_cloud_init_sets_a_server_up(tenant, site):
    assert tenant.run(site.gate, "cloud-init status --wait").endswith("status: done")
    assert tenant.run(site.gate, "hostname; whoami; sudo whoami").split() == ["gate", "debian", "root"]
    assert "manage_etc_hosts" in tenant.run(site.gate, "cat /etc/hosts")
    assert 'Please login as the user "debian"' in tenant.ssh(site.gate, "whoami", user="root").stdout
    host_keys = tenant.console(site.gate).partition("BEGIN SSH HOST KEY KEYS")[2]
    assert tenant.host_key.split()[1] in host_keys


def test_a_server_installs_packages_and_runs_a_firewall(tenant, site):
    tenant.run(site.gate, "sudo apt-get update && sudo apt-get install -y --no-install-recommends nftables xfsprogs")
    tenant.run(site.gate, "sudo nft add table inet trial")


def test_outsiders_reach_only_floating_ips_that_are_open_to_them(cloud, tenant, site):
    assert not ask_from_outside(cloud, STRANGER, site.gate.floating_ip)
    rule = tenant.allow(site.edge, "tcp", 7, remote_ip_prefix=f"{STRANGER}/32")
    assert eventually(lambda: ask_from_outside(cloud, STRANGER, site.gate.floating_ip), 10) == f"gate {STRANGER}"
    assert not ask_from_outside(cloud, STRANGER, site.gate.address)
    assert not ask_from_outside(cloud, OPERATOR, site.gate.floating_ip)
    tenant.api.network.delete_security_group_rule(rule)
    eventually(lambda: not ask_from_outside(cloud, STRANGER, site.gate.floating_ip), 10)
    assert tenant.run(site.gate, "echo $SSH_CLIENT").startswith(OPERATOR)


@pytest.mark.parametrize("protocol", ["tcp", "udp"])
def test_neighbours_need_a_rule_and_networks_stay_apart(tenant, site, protocol):
    tenant.allow(site.inner, protocol, 7, remote_group_id=site.inner.id)
    assert not ask_from_server(tenant, site.gate, site.private.address, protocol)
    tenant.allow(site.inner, protocol, 7, remote_group_id=site.edge.id)
    answer = eventually(lambda: ask_from_server(tenant, site.gate, site.private.address, protocol), 10)
    assert answer == f"private {site.gate.address}"


def test_ping_needs_a_rule(tenant, site):
    def pings():
        return not tenant.ssh(site.gate, f"sudo python3 -c '{PING}' {site.private.address}").returncode

    assert not pings()
    tenant.allow(site.inner, "icmp", remote_ip_prefix=CIDR)
    eventually(pings, 10)


def test_only_a_router_leads_out(tenant, site):
    assert "gate 203.0.113." in tenant.console(site.private)
    assert " <- the gate" in tenant.console(site.castaway)
    assert "gate 203.0.113." not in tenant.console(site.castaway)
    assert ask_from_server(tenant, site.gate, site.gate.floating_ip) == f"gate {site.gate.floating_ip}"


def test_a_server_stops_starts_and_reboots(tenant, site):
    compute, boots = tenant.api.compute, [boot_id(tenant, site.gate)]

    def has_booted_again():
        tenant.wait_for(site.gate, "ACTIVE")
        boots.append(eventually(lambda: (boot := boot_id(tenant, site.gate)) not in boots and boot))

    compute.stop_server(site.gate.id)
    tenant.wait_for(site.gate, "SHUTOFF")
    assert not boot_id(tenant, site.gate)
    compute.start_server(site.gate.id)
    has_booted_again()
    for kind in ("SOFT", "HARD"):
        compute.reboot_server(site.gate.id, kind)
        has_booted_again()


def test_a_volume_grows_and_keeps_its_data(tenant, site):
    compute, storage, volume = tenant.api.compute, tenant.api.block_storage, tenant.volume(1024)
    compute.create_volume_attachment(site.gate.id, volume)
    storage.wait_for_status(storage.get_volume(volume), "in-use", interval=0.3)
    tenant.run(site.gate, f"echo precious | sudo dd of={disk(volume)} conv=fsync")

    storage.post(f"/volumes/{volume.id}/action", json={"os-extend": {"new_size": 2048}}, microversion="3.42")
    eventually(lambda: tenant.run(site.gate, f"sudo blockdev --getsize64 {disk(volume)}") == str(2048 * GB), 30)

    boot, name = boot_id(tenant, site.gate), tenant.run(site.gate, f"realpath {disk(volume)}")
    tenant.ssh(site.gate, "sudo reboot")
    eventually(lambda: boot_id(tenant, site.gate) not in ("", boot))
    assert tenant.run(site.gate, f"realpath -e {disk(volume)}") != name

    compute.delete_volume_attachment(site.gate.id, volume)
    storage.wait_for_status(storage.get_volume(volume), "available", interval=0.3)
    assert not tenant.run(site.gate, "ls /dev/disk/by-id")

    root = {
        "source_type": "image",
        "uuid": tenant.image.id,
        "volume_size": 20,
        "boot_index": 0,
        "delete_on_termination": True,
    }
    data = {"source_type": "volume", "uuid": volume.id, "boot_index": -1}
    mappings = [{**mapping, "destination_type": "volume"} for mapping in (root, data)]
    for address in ("10.20.0.12", "10.20.0.13"):  # the second inherits from a deleted server
        heir = tenant.server(
            "heir", site.routed, site.edge, address, public=True, image_id="", block_device_mapping=mappings
        )
        tenant.wait_for_cloud_init(heir)
        assert tenant.run(heir, f"sudo head -n1 {disk(volume)}") == "precious"
        tenant.delete(heir)
        storage.wait_for_status(storage.get_volume(volume), "available", interval=0.3)


def test_a_doomed_server_ends_in_error(tenant, site):
    server = tenant.server("the-doomed-one", site.routed, site.inner, "10.20.0.66")
    assert "out of luck" in tenant.wait_for(server, "ERROR").fault["message"]


def test_ordered_faults_meet_the_next_matching_requests(cloud, tenant):
    network = tenant.api.network
    with cloud.failing(429, "GET", "/routers", times=2), cloud.failing(503, "GET", "/ports"):
        replies = [network.get(path) for path in ("/networks", "/routers", "/ports", "/routers", "/routers", "/ports")]
    assert [reply.status_code for reply in replies] == [200, 429, 503, 429, 200, 200]
    assert replies[1].headers["Retry-After"] == "1"

    with cloud.recorded_calls() as calls, cloud.failing(401, "GET", "/routers"):
        list(network.routers())
    assert [(call["service"], call["status"]) for call in calls] == [
        ("neutron", 401),
        ("keystone", 201),
        ("neutron", 200),
    ]
    assert "openstacksdk" in calls[0]["user_agent"]


def test_lists_come_in_pages_on_request(cloud, tenant, site):
    with cloud.page_size(1):  # the services meet the limit too when they call each other
        tenant.wait_for(tenant.server("paged", site.routed, site.inner, "10.20.0.14"), "ACTIVE")
    tenant.volume(1)
    tenant.volume(1)
    for listing in (tenant.api.compute.servers, tenant.api.network.ports, tenant.api.block_storage.volumes):
        with cloud.page_size(1), cloud.recorded_calls() as paged:
            items = list(listing())
        with cloud.recorded_calls() as whole:
            assert len(list(listing())) == len(items)
        assert len(paged) >= len(items) > len(whole)


def test_down_leaves_nothing_even_after_a_crash(cloud, tenant, site):
    tenant.api.compute.create_volume_attachment(site.private.id, tenant.volume(1))
    eventually(lambda: CLOUD.path.name in subprocess.getoutput("/sbin/losetup --list"))
    tenant.cleanup.pop_all()  # all that it made goes with the cloud
    if os.geteuid() == 0:
        os.kill(supervisor_pid(CLOUD), signal.SIGKILL)

    cloud.down()

    eventually(lambda: not traces(), 30)
    for port in PORTS.values():
        socket.create_server(("127.0.0.1", port)).close()
    cloud.up()  # for the tests that share the fixture
    assert not list(openstack.connect(**cloud.clouds()["lab"], load_yaml_config=False).compute.servers())


def traces():
    lines = subprocess.getoutput("/sbin/losetup --list; cat /proc/mounts").splitlines()
    for file in Path("/proc").glob("[0-9]*/cgroup"):
        with suppress(OSError):  # the process has ended
            lines += file.read_text().splitlines()
    folders = [CLOUD.path, *Path("/sys/fs/cgroup").glob("dmsctl-*"), *Path("/sys/fs/cgroup").glob("*/dmsctl-*")]
    return [trace for trace in (*lines, *filter(Path.exists, folders)) if CLOUD.path.name in str(trace)]
