"""The cloud is changed by hand: plan shows exactly that, apply does it, and the next plan is empty."""

import json

import pytest
from tests.cloud.fixtures import cloud  # noqa: F401
from tests.scenarios.deployment import eventually
from tests.scenarios.project import Project, platform

HOSTS = {"gate": {"public": True, "volume": "1 GB"}, "inner": {"volume": "1 GB"}}
SSH = "22/tcp from 192.0.2.0/24"


class Hand:
    """A member of the project, with the environment's resources as they were before the round."""

    def __init__(self, project):
        self.project, member = project, project.member
        self.neutron, self.nova, self.cinder = member.network, member.compute, member.block_storage
        self.network, self.subnet = self.neutron.find_network("drift"), self.neutron.find_subnet("drift")
        self.router, self.group = self.neutron.find_router("drift"), self.neutron.find_security_group("drift")
        self.port = {host: self.neutron.find_port(f"drift-{host}").id for host in HOSTS}
        self.server = {host: self.nova.find_server(f"drift-{host}").id for host in HOSTS}
        self.volume = {host: self.cinder.find_volume(f"drift-{host}").id for host in HOSTS}
        self.address = next(self.neutron.ips(port_id=self.port["gate"])).id

    def add_rule(self, **rule):
        self.neutron.create_security_group_rule(security_group_id=self.group.id, direction="ingress", **rule)

    def remove_rule(self, **having):
        for rule in self.group.security_group_rules:
            if having.items() <= rule.items():
                self.neutron.delete_security_group_rule(rule["id"])

    def remove_group(self):
        for port in self.port.values():
            self.neutron.update_port(port, security_group_ids=[])
        self.neutron.delete_security_group(self.group)

    def remove_interface(self):
        self.neutron.remove_interface_from_router(self.router, self.subnet.id)

    def move_address(self, port):
        self.neutron.update_ip(self.address, port_id=None)
        if port:
            self.neutron.update_ip(self.address, port_id=port)

    def tell_server(self, host, verb, status, *arguments):
        getattr(self.nova, verb)(self.server[host], *arguments)
        eventually(lambda: (now := self.nova.get_server(self.server[host])).status == status and not now.task_state)

    def resize(self, host):
        """With the same root disk, since a larger one could not go back."""
        flavor = self.project.admin.compute.create_flavor(name="by-hand", vcpus=4, ram=2048, disk=20)
        self.tell_server(host, "resize_server", "VERIFY_RESIZE", flavor.id)
        self.tell_server(host, "confirm_server_resize", "ACTIVE")
        self.project.admin.compute.delete_flavor(flavor)

    def delete_server(self, host):
        self.nova.delete_server(self.server[host])
        eventually(lambda: not self.nova.find_server(self.server[host]))
        self.wait_for_volume(host, "available")

    def detach_volume(self, host):
        self.nova.delete_volume_attachment(self.server[host], self.volume[host])
        self.wait_for_volume(host, "available")
        eventually(lambda: not self.nova.get_server(self.server[host]).attached_volumes)

    def wait_for_volume(self, host, status):
        eventually(lambda: self.cinder.get_volume(self.volume[host]).status == status)


def update(host, resource):
    return {(host, "update", resource)}


def restart(host):
    return {(host, "stop", "server"), (host, "start", "server")}


ATTACH_ADDRESS = {("gate", "attach", "floating IP")}

# Each round is a list of drifts that do not hide each other, with the changes that undo each.
ROUNDS = {
    "names and settings": [
        (lambda h: h.neutron.update_network(h.network, name="x"), update("cloud", "network: name")),
        (
            lambda h: h.neutron.update_subnet(h.subnet, name="x", dns_nameservers=["192.0.2.53"], enable_dhcp=False),
            update("cloud", "subnet: name, DHCP, DNS servers"),
        ),
        (lambda h: h.neutron.update_router(h.router, name="x"), update("cloud", "router: name")),
        (lambda h: h.neutron.update_security_group(h.group, name="x"), update("cloud", "security group main: name")),
        (
            lambda h: h.add_rule(protocol="tcp", port_range_min=1, port_range_max=1024),
            {("cloud", "close", "security group main: 1-1024/tcp from 0.0.0.0/0")},
        ),
        (
            lambda h: h.add_rule(ether_type="IPv6", remote_group_id=h.group.id),
            {("cloud", "close", "security group main: anything from members over IPv6")},
        ),
        (lambda h: h.neutron.update_port(h.port["gate"], name="x"), update("gate", "port: name")),
        (lambda h: h.nova.add_security_group_to_server(h.server["gate"], "default"), update("gate", "security groups")),
        (
            lambda h: h.neutron.update_port(h.port["inner"], security_group_ids=[], is_port_security_enabled=False),
            update("inner", "security groups"),
        ),
        (lambda h: h.nova.update_server(h.server["gate"], name="x"), update("gate", "server: name")),
        (lambda h: h.nova.delete_server_metadata(h.server["inner"], ["login"]), update("inner", "server: metadata")),
        (lambda h: h.cinder.update_volume(h.volume["inner"], name="x"), update("inner", "volume: name")),
    ],
    "marks": [
        (lambda h: h.neutron.update_network(h.network, description=""), update("cloud", "network: mark")),
        (
            lambda h: h.neutron.update_security_group(h.group, description="Ask Ana"),
            update("cloud", "security group main: mark"),
        ),
        (lambda h: h.neutron.update_port(h.port["inner"], description=""), update("inner", "port: mark")),
        (lambda h: h.nova.delete_server_metadata(h.server["gate"], ["dmsctl"]), update("gate", "server: metadata")),
        (lambda h: h.cinder.delete_volume_metadata(h.volume["gate"], ["dmsctl"]), update("gate", "volume: metadata")),
    ],
    "the way in": [
        (
            lambda h: (h.remove_rule(port_range_min=22), h.remove_rule(direction="egress")),
            {("cloud", "open", f"security group main: {SSH}, anything to 0.0.0.0/0")},
        ),
        (lambda h: h.move_address(None), ATTACH_ADDRESS),
        (lambda h: h.remove_interface(), {("cloud", "create", "router interface")}),
        (
            lambda h: h.neutron.update_router(h.router, external_gateway_info={}, is_admin_state_up=False),
            update("cloud", "router: gateway") | update("cloud", "router: admin state"),
        ),
        (lambda h: h.neutron.update_network(h.network, admin_state_up=False), update("cloud", "network: admin state")),
        (lambda h: h.neutron.update_port(h.port["inner"], admin_state_up=False), update("inner", "port: admin state")),
    ],
    "deletions": [
        (lambda h: h.move_address(None), ATTACH_ADDRESS),
        (
            lambda h: (h.remove_interface(), h.neutron.delete_router(h.router)),
            {("cloud", "create", "router"), ("cloud", "create", "router interface")},
        ),
        (
            lambda h: h.remove_group(),
            {
                ("cloud", "create", "security group main"),
                ("cloud", "open", f"security group main: {SSH}, anything from members"),
                *update("gate", "security groups"),
                *update("inner", "security groups"),
            },
        ),
    ],
    "stopped and paused": [
        (lambda h: h.tell_server("gate", "stop_server", "SHUTOFF"), {("gate", "start", "server")}),
        (lambda h: h.tell_server("inner", "pause_server", "PAUSED"), {("inner", "unpause", "server")}),
        (lambda h: h.move_address(h.port["inner"]), {("inner", "detach", "floating IP"), *ATTACH_ADDRESS}),
    ],
    "suspended and detached": [
        (lambda h: h.tell_server("gate", "suspend_server", "SUSPENDED"), {("gate", "resume", "server")}),
        (lambda h: h.detach_volume("inner"), {("inner", "attach", "volume"), *restart("inner")}),
    ],
    "resized": [(lambda h: h.resize("inner"), {("inner", "resize", "server to m1.small")})],
}


@pytest.fixture(scope="module")
def project(cloud, environment):  # noqa: F811
    return Project(cloud, environment)


@pytest.fixture(scope="module")
def site(project):
    project.contents()  # Neutron makes the default security group when first asked
    before = project.contents()
    with project.environment("drift", platform(HOSTS)) as site:
        site.dmsctl("apply")
        site.ssh("inner", "echo kept > /srv/dms/kept && sync")
        yield site
    assert project.contents() == before


@pytest.fixture
def hand(project, site):
    return Hand(project)


def drift_of(site, project):
    with project.unwritten():
        changes = json.loads(site.dmsctl("plan", "--exit-code", "--json", expect=3).stdout)["changes"]
    return {(change["host"], change["action"], change["resource"]) for change in changes}


def assert_mended(site):
    site.dmsctl("plan", "--exit-code")
    assert site.ssh("inner", "cat /srv/dms/kept") == "kept"


def assert_refused_alike(site, project, words, code):
    with project.unwritten():
        for verb in ("plan", "apply"):
            assert words in site.refusal(verb, code=code)


@pytest.mark.parametrize("name", ROUNDS)
def test_plan_shows_the_drift_and_apply_undoes_it(project, site, hand, name):
    for drift, _ in ROUNDS[name]:
        drift(hand)
    expected = set().union(*(changes for _, changes in ROUNDS[name]))
    assert drift_of(site, project) == expected
    assert site.changes("apply") == expected
    assert_mended(site)


def test_metadata_of_others_stays_and_a_server_from_an_earlier_release_gets_ours(site, hand):
    hand.nova.set_server_metadata(hand.server["gate"], budget="theirs")
    hand.nova.delete_server_metadata(hand.server["gate"], ["volume"])
    assert site.changes("apply") == update("gate", "server: metadata")
    metadata = hand.nova.get_server(hand.server["gate"]).metadata
    assert (metadata["budget"], metadata["volume"]) == ("theirs", hand.volume["gate"])


def test_deleted_address_is_replaced_and_the_hosts_learn_of_it(project, site, hand):
    hand.neutron.delete_ip(hand.address)
    assert drift_of(site, project) == (planned := {("gate", "create", "floating IP")})
    assert site.changes("apply") == planned | {(host, "update", "/etc/dms/mark.json") for host in HOSTS}
    assert_mended(site)


def test_server_that_others_are_reached_through_is_made_anew(project, site, hand):
    hand.delete_server("gate")
    assert drift_of(site, project) == {("gate", "create", "server")}
    assert [entry["host"] for entry in site.json("plan")["not_compared"]] == ["inner"]
    made = site.changes("apply")  # a new server is planned as a whole, and applied file by file
    assert ("gate", "create", "server") in made
    assert {host for host, _, _ in made} == {"gate"}
    assert "format" not in {action for _, action, _ in made}
    assert_mended(site)


def test_deleted_server_group_is_made_again(site, hand):
    cloud_alone = ("--tags", "none")
    with site.edited("hosts/inner/services", ["kerberos", "namenode", "datanode"]):
        site.dmsctl("apply", *cloud_alone)
        [group] = (group for group in hand.nova.server_groups() if group.name.split()[1] in hand.network.description)
        hand.nova.delete_server_group(group)
        assert site.apply_as_planned(*cloud_alone) == {("cloud", "create", f"server group {group.name.split()[-1]}")}
        site.dmsctl("plan", "--exit-code", *cloud_alone)


def test_address_on_a_port_of_others_is_not_taken(project, site, hand):
    theirs = hand.neutron.create_port(network_id=hand.network.id)
    hand.move_address(theirs.id)
    assert_refused_alike(site, project, f"is in use by port {theirs.id}", code=2)
    hand.move_address(hand.port["gate"])
    hand.neutron.delete_port(theirs)


def test_router_that_lost_its_mark_is_not_doubled(project, site, hand):
    mark = hand.router.description
    hand.neutron.update_router(hand.router.id, description="")
    assert_refused_alike(site, project, f"The subnet is on router {hand.router.id}", code=2)
    hand.neutron.update_router(hand.router.id, description=mark)


def test_server_in_error_is_named(project, site, hand):
    project.admin.compute.reset_server_state(hand.server["inner"], "error")
    assert_refused_alike(site, project, "inner's server is in ERROR", code=1)
    project.admin.compute.reset_server_state(hand.server["inner"], "active")


def test_extended_volume_is_refused_until_the_file_follows(project, site, hand):
    hand.cinder.extend_volume(hand.volume["inner"], 2)
    eventually(lambda: int(site.ssh("inner", "blockdev --getsize64 $(findmnt -no SOURCE /srv/dms)")) == 2 << 30)
    assert_refused_alike(site, project, "Set hosts.inner.volume to 2 GB", code=2)
    site.set("hosts/inner/volume", "2 GB")
    assert site.apply_as_planned() == {("inner", "grow", "/srv/dms")}


def test_lost_volume_and_lost_port_are_refused_until_a_rebuild(project, site, hand):
    hand.detach_volume("inner")
    hand.cinder.delete_volume_metadata(hand.volume["inner"], ["dmsctl"])
    assert_refused_alike(site, project, f"Volume {hand.volume['inner']} is named like inner's", code=2)
    hand.cinder.delete_volume(hand.volume["inner"])
    eventually(lambda: not hand.cinder.find_volume("drift-inner"))
    assert_refused_alike(site, project, f"inner's volume {hand.volume['inner']} is gone", code=1)
    hand.nova.delete_server_interface(hand.port["inner"], hand.server["inner"])
    eventually(lambda: not hand.neutron.get_port(hand.port["inner"]).device_id)
    assert_refused_alike(site, project, "inner's server has lost its port", code=1)
    site.dmsctl("rebuild", "inner", "--yes")
    site.dmsctl("plan", "--exit-code")
