"""The provider by itself, with hosts that run no service."""

import itertools
import re
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack

import pytest
import yaml
from tests.scenarios.deployment import Deployment, eventually, run
from tests.scenarios.project import platform

ONE = {"gate": {"public": True, "volume": "1 GB"}}
TWO = {**ONE, "inner": {"volume": "1 GB"}}


@pytest.fixture(scope="module")
def neighbour(project):
    with project.environment("neighbour", platform(TWO)) as deployment:
        with project.cloud.page_size(1), project.cloud.failing(429, "POST", "/volumes", times=2):
            deployment.dmsctl("apply")
        yield deployment


@pytest.mark.parametrize(
    ("setting", "typed", "nearest"),
    [("image", "debian-12", "Debian 12"), ("flavor", "m1.smal", "m1.small"), ("external_network", "pubic", "public")],
)
def test_unknown_name_gets_the_nearest_choices_before_anything_is_made(project, setting, typed, nearest):
    with project.environment("typo", platform(ONE, **{setting: typed})) as typo, project.unwritten():
        assert f"nearest are: {nearest}" in typo.refusal("apply", code=2)


def test_quota_shortfall_is_named_and_nothing_is_made(project):
    hosts = {**ONE, "many": {"count": 31, "volume": "1000 TB"}}
    with project.environment("greedy", platform(hosts)) as greedy, project.unwritten():
        message = greedy.refusal("apply")
    assert "server: 32 needed" in message
    assert "volume GB: " in message


@pytest.mark.parametrize(("version", "words"), [("2.999", "2.999 was requested"), ("2.10", "needs 2.47")])
def test_disagreement_on_versions_is_named_before_any_write(project, version, words):
    with project.environment("ahead", platform(ONE)) as ahead, project.unwritten():
        clouds = yaml.safe_load((file := ahead.folder / "clouds.yaml").read_text())
        clouds["clouds"]["lab"]["compute_default_microversion"] = version
        file.write_text(yaml.safe_dump(clouds))
        assert words in ahead.refusal("apply", code=2)


def test_rate_limits_outages_expired_tokens_and_pages_are_ridden_out(project, neighbour):
    cloud = project.cloud
    with (
        cloud.page_size(1),
        cloud.failing(503, "GET", "/ports", times=2),
        cloud.failing(401, "GET", "/servers"),
        cloud.failing(502, "GET", "/routers"),
    ):
        assert neighbour.changes("apply") == set()


@pytest.mark.parametrize("once_there_is_a", ["volumes", "servers"])
def test_killed_apply_is_destroyed_whole_and_leaves_a_neighbour_alone(project, neighbour, once_there_is_a):
    before = project.contents()
    with project.environment("killed", platform(TWO)) as killed:
        with subprocess.Popen(killed.command("apply"), stderr=subprocess.DEVNULL) as job:
            eventually(lambda: any(kind == once_there_is_a for kind, _ in project.contents() - before))
            kill(job)
        (killed.folder / "secrets.vault").unlink()
    assert project.contents() == before
    assert neighbour.ssh("inner", "hostname") == "inner"


def kill(job):
    for pid in [job.pid, *descendants(job.pid)]:
        subprocess.call(["kill", f"-{signal.SIGKILL}", str(pid)], stderr=subprocess.DEVNULL)


def descendants(pid):
    children = list(map(int, subprocess.getoutput(f"pgrep -P {pid}").split()))
    return [*children, *(further for child in children for further in descendants(child))]


def test_lock_of_a_job_that_died_elsewhere_is_named_and_can_be_broken(project):
    with project.environment("orphan", platform(ONE)) as orphan:
        orphan.dmsctl("apply", "--addresses-only")
        environment_id = (orphan.folder / "environment.id").read_text().split()[0]
        mark = f"dmsctl {environment_id} lock {int(time.time())} other:1:1 ci@runner"
        project.member.network.create_security_group(name="dmsctl-lock", description=mark)
        assert "ci@runner" in orphan.refusal("destroy", "--yes")
        orphan.dmsctl("destroy", "--yes", "--break-lock")


def test_server_in_error_is_reported_with_the_reason(project):
    with project.environment("unlucky", platform({"doomed": {"public": True, "volume": "1 GB"}})) as unlucky:
        message = unlucky.refusal("apply")
        assert next(project.member.compute.servers(name="doomed")).fault["message"] in message
        assert unlucky.changes("plan") >= {
            ("doomed", "delete", "server that never started"),
            ("doomed", "create", "server"),
        }
        assert "ERROR" in unlucky.refusal("apply")


def test_address_reserved_for_a_new_first_host_blocks_nothing(neighbour):
    with neighbour.edited("hosts", {"early": {"public": True}, **TWO}):
        assert len(neighbour.json("apply", "--addresses-only")["dns"]) == 2
        assert neighbour.ssh("inner", "hostname") == "inner"
    assert [host for host, _, _ in neighbour.changes("prune", "--yes")] == ["early"]


def test_changes_by_hand_are_undone(project, neighbour):
    network, compute = project.member.network, project.member.compute
    group = network.find_security_group("neighbour")
    network.create_security_group_rule(
        security_group_id=group.id, direction="ingress", protocol="tcp", port_range_min=22, port_range_max=22
    )
    compute.stop_server(server := compute.find_server("neighbour-inner"))
    compute.wait_for_server(server, "SHUTOFF", interval=0.5)
    assert neighbour.apply_as_planned() == {
        ("cloud", "close", "security group main: 22/tcp from 0.0.0.0/0"),
        ("inner", "start", "server"),
    }


def test_changed_host_key_is_refused(neighbour):
    known = (file := neighbour.folder / "known_hosts").read_text()
    file.write_text(known.replace("gate ", "swap ").replace("inner ", "gate "))
    try:
        assert "Host key verification failed" in neighbour.dmsctl("ssh", "gate", "--", "true", expect=255).stderr
    finally:
        file.write_text(known)


def test_lost_secrets_stop_apply(neighbour):
    kept = (vault := neighbour.folder / "secrets.vault").rename(neighbour.folder.parent / "kept")
    try:
        assert "exists in the cloud" in neighbour.refusal("apply", code=2)
    finally:
        kept.replace(vault)


def test_colleague_runs_everything_until_their_key_is_taken_out(project, neighbour, tmp_path):
    for person in ("ours", "theirs"):
        run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / person)
    keys = {person: (tmp_path / f"{person}.pub").read_text().strip() for person in ("ours", "theirs")}
    (tmp_path / "theirs.pub").unlink()  # as with a CI secret
    neighbour.set("operators", keys)
    assert "None of your SSH keys" in neighbour.refusal("apply", code=2)
    neighbour.program = ("env", f"DMSCTL_SSH_KEY={tmp_path / 'ours'}", "dmsctl")
    neighbour.dmsctl("apply")

    settings = ("OS_CLOUD=colleague", f"DMSCTL_SSH_KEY={tmp_path / 'theirs'}", f"XDG_STATE_HOME={tmp_path}/state")
    clone = Deployment(tmp_path / "neighbour", "", program=("env", *settings, "dmsctl"))
    shutil.copytree(neighbour.folder, clone.folder, dirs_exist_ok=True)
    assert clone.ssh("inner", "whoami") == "root"
    assert clone.changes("apply") == set()

    neighbour.set("operators", [keys["ours"]])
    assert {host for host, _, _ in neighbour.apply_as_planned()} == {"gate", "inner"}
    assert "Permission denied" in clone.dmsctl("ssh", "gate", "--", "true", expect=255).stderr


def test_host_that_left_the_file_stays_until_it_is_pruned(project, neighbour):
    neighbour.set("hosts/inner", None)
    assert "dmsctl prune" in neighbour.dmsctl("apply").stderr
    assert "inner: volume of 1 GB, with all data on it" in neighbour.dmsctl("prune", "--yes").stderr
    assert [volume.name for volume in project.member.block_storage.volumes()] == ["neighbour-gate"]
    assert neighbour.changes("apply") == set()


def test_existing_network_and_address_are_used_and_outlive_destroy(project):
    member, network = project.member, project.member.network
    public, theirs = network.find_network("public"), network.create_network(name="theirs")
    subnet = network.create_subnet(network_id=theirs.id, ip_version=4, cidr="10.9.0.0/24")
    router = network.create_router(external_gateway_info={"network_id": public.id})
    network.add_interface_to_router(router, subnet.id)
    address = network.create_ip(floating_network_id=public.id)
    credential = member.identity.create_application_credential(member.current_user_id, "ci")
    variables = {
        "OS_AUTH_TYPE": "v3applicationcredential",
        "OS_AUTH_URL": member.auth["auth_url"],
        "OS_APPLICATION_CREDENTIAL_ID": credential.id,
        "OS_APPLICATION_CREDENTIAL_SECRET": credential.secret,
        "DMSCTL_SET": f"{{hosts: {{gate: {{floating_ip: {address.floating_ip_address}}}}}}}",
    }
    kind = max(kind.name for kind in member.block_storage.types())
    text = platform(ONE, network="theirs", boot_volume="3 GB", volume_type=kind, availability_zones="nova")
    before = project.contents()

    with pytest.MonkeyPatch.context() as job, project.environment("guest", text) as guest:
        (guest.folder / "clouds.yaml").unlink()
        for name, value in variables.items():
            job.setenv(name, value)
        assert guest.json("apply")["dns"][0]["address"] == address.floating_ip_address
        assert guest.ssh("gate", "hostname -I").startswith("10.9.0.")
        assert member.block_storage.find_volume("guest-gate").volume_type == kind
        assert not member.compute.find_server("guest-gate").image.get("id")
    eventually(lambda: project.contents() == before)

    network.delete_ip(address)
    network.remove_interface_from_router(router, subnet.id)
    network.delete_router(router)
    network.delete_network(theirs)
    member.identity.delete_application_credential(member.current_user_id, credential)


@pytest.mark.release
def test_backup_of_a_lab_is_restored_on_the_cloud_and_drilled_there_from_a_bundle(project, environment, tmp_path):
    hosts = {"gate": {"services": ["kerberos"], "public": True, "volume": "1 GB"}}
    backup = {"repository": str(tmp_path / "safe")}
    with (
        environment("home", yaml.safe_dump({"domain": "home.test", "hosts": hosts, "backup": backup})) as home,
        project.environment("away", platform(hosts)) as away,
    ):
        home.dmsctl("apply")
        home.ssh("gate", "kadmin.local add_principal -pw made-at-home robot")
        home.dmsctl("backup")
        away.set("backup", backup)
        records = away.json("restore", "--from", home.folder)["dns"]
        assert [(record["name"], record["before"]) for record in records] == [("gate.trial.test", None)]
        assert "robot@TRIAL.TEST" in away.ssh("gate", "kinit robot && klist", stdin="made-at-home")

        away.dmsctl("backup")
        away.dmsctl("bundle", bundle := tmp_path / "away.bundle.tar")
        before = project.contents()
        assert away.json("restore", "--drill", "--bundle", bundle)["restored"] == ["kerberos"]
        assert project.contents() == before


@pytest.fixture(scope="module")
def new_flavor(project):
    """Makes a flavor with more memory than the last, and returns its name."""
    sizes = itertools.count(2049)

    def make(**options):
        ram = next(sizes)
        flavor = project.admin.compute.create_flavor(
            **{"name": f"trial-{ram}", "vcpus": 2, "ram": ram, "disk": 20, **options}
        )
        cleanup.callback(project.admin.compute.delete_flavor, flavor)
        return flavor.name

    with ExitStack() as cleanup:
        yield make


@pytest.fixture(scope="module")
def growing(project):
    """Each test leaves its servers running, with the flavor of the file."""
    with project.environment("growing", platform(TWO)) as deployment:
        deployment.dmsctl("apply")
        yield deployment


def server_of(project, name):
    return next(project.member.compute.servers(name=f"^{name}$"))


def state_of(project, name):
    server = server_of(project, name)
    return server.status, server.flavor.original_name


def boot_of(deployment, host):
    return deployment.ssh(host, "cat /proc/sys/kernel/random/boot_id")


def resizes(flavor, *hosts):
    return {(host, "resize", f"server to {flavor}") for host in hosts}


@pytest.mark.release
def test_volume_grows_under_a_file_that_stays_open(growing):
    growing.ssh("inner", "echo kept > /srv/dms/open && systemd-run --unit=reader tail -f /srv/dms/open")
    before = boot_of(growing, "inner"), growing.pid("inner", "reader")
    growing.set("hosts/inner/volume", "3 GB")
    assert growing.changes("plan") == {("inner", "grow", "volume of 3 GB")}
    assert growing.changes("apply") == {("inner", "grow", "volume of 3 GB"), ("inner", "grow", "/srv/dms")}
    assert int(growing.ssh("inner", "findmnt --bytes --noheadings --output=SIZE /srv/dms")) > 2.8 * 2**30
    assert (boot_of(growing, "inner"), growing.pid("inner", "reader")) == before
    assert growing.ssh("inner", "systemctl stop reader && cat /srv/dms/open") == "kept"


@pytest.mark.release
def test_volume_that_cinder_cannot_grow_is_named(project, growing):
    volume = project.member.block_storage.find_volume("growing-gate")
    project.admin.block_storage.reset_volume_status(volume.id, "error_extending")
    with growing.edited("hosts/gate/volume", "2 GB"), project.unwritten():
        assert "could not grow gate's volume" in growing.refusal("apply")
    project.admin.block_storage.reset_volume_status(volume.id, "in-use")


@pytest.mark.release
def test_smaller_root_disk_is_refused_before_any_write(project, growing, new_flavor):
    with growing.edited("hosts/inner/flavor", new_flavor(disk=10)), project.unwritten():
        assert "inner's root disk is 20 GB, and cannot shrink" in growing.refusal("apply", code=2)


@pytest.mark.release
def test_resize_needs_quota_only_for_the_difference(project, growing, new_flavor):
    compute, limits = project.admin.compute, project.member.compute.get_limits().absolute
    flavor, ours = new_flavor(vcpus=3), project.member.current_project_id
    compute.update_quota_set(ours, cores=limits.total_cores_used + 1)
    try:
        with growing.edited("openstack/flavor", flavor), project.unwritten():
            assert "vCPU: 2 needed, 1 free" in growing.refusal("apply")
            assert {"resource": "vCPU", "needed": 1, "free": 1} in growing.json("plan", "--limit", "inner")["quota"]
            assert growing.changes("apply", "--skip-tags", "resize") == set()
    finally:
        compute.update_quota_set(ours, cores=limits.total_cores)


@pytest.mark.release
def test_resize_with_no_valid_host_leaves_the_server_running_and_stops_the_rest(project, growing, new_flavor):
    before = boot_of(growing, "gate"), state_of(project, "growing-gate"), state_of(project, "growing-inner")
    with growing.edited("hosts/gate/flavor", new_flavor(disk=10**7)), growing.edited("hosts/inner/flavor", "m1.medium"):
        message = growing.refusal("apply")
    assert "Nova gave up resizing gate" in message
    assert "no valid host" in message
    assert (boot_of(growing, "gate"), state_of(project, "growing-gate"), state_of(project, "growing-inner")) == before


@pytest.mark.release
def test_resize_keeps_to_the_limit_and_starts_a_stopped_server(project, growing, new_flavor):
    compute, boot = project.member.compute, boot_of(growing, "gate")
    growing.set("openstack/flavor", flavor := new_flavor())
    assert growing.apply_as_planned("--limit", "inner") == resizes(flavor, "inner")
    assert state_of(project, "growing-inner") == ("ACTIVE", flavor)
    assert boot_of(growing, "gate") == boot
    assert growing.changes("plan") == resizes(flavor, "gate")

    growing.set("openstack/flavor", flavor := new_flavor())
    compute.stop_server(server := server_of(project, "growing-inner"))
    compute.wait_for_server(server, "SHUTOFF", interval=0.5)
    assert growing.apply_as_planned() == {("inner", "start", "server"), *resizes(flavor, "gate", "inner")}
    assert state_of(project, "growing-gate") == state_of(project, "growing-inner") == ("ACTIVE", flavor)

    with project.cloud.recorded_calls() as calls:
        assert growing.changes("apply") == set()
    assert [call["path"] for call in calls if re.search("/servers|/flavors", call["path"])] == ["/v2.1/servers/detail"]


@pytest.mark.release
@pytest.mark.parametrize("status", ["RESIZE", "VERIFY_RESIZE"])
def test_killed_resize_is_finished_first_by_the_next_apply(project, growing, new_flavor, status):
    if status == "RESIZE":  # a slow shutdown, so that the next run finds it still there
        growing.ssh("inner", "systemd-run --remain-after-exit --property='ExecStop=sleep 45' true")
    growing.set("openstack/flavor", flavor := new_flavor())
    with subprocess.Popen(growing.command("apply", "--limit", "inner"), stderr=subprocess.DEVNULL) as job:
        eventually(lambda: server_of(project, "growing-inner").status == status, timeout=300)
        kill(job)
    assert server_of(project, "growing-inner").status == status

    changes = growing.json("apply")["changes"]
    assert [(change["host"], change["action"]) for change in changes] == [("inner", "resize"), ("gate", "resize")]
    assert state_of(project, "growing-gate") == state_of(project, "growing-inner") == ("ACTIVE", flavor)
    assert not list(project.member.network.security_groups(name="dmsctl-lock"))


def resize_by_hand(project, name, flavor):
    compute = project.member.compute
    compute.resize_server(server_of(project, name), compute.find_flavor(flavor))
    eventually(lambda: state_of(project, name) == ("VERIFY_RESIZE", flavor))


@pytest.mark.release
def test_server_that_was_resized_by_hand_while_stopped_is_started(project, growing, new_flavor):
    project.member.compute.stop_server(server := server_of(project, "growing-inner"))
    project.member.compute.wait_for_server(server, "SHUTOFF", interval=0.5)
    resize_by_hand(project, "growing-inner", flavor := new_flavor())
    growing.set("hosts/inner/flavor", flavor)
    assert growing.apply_as_planned() == {("inner", "start", "server")}
    assert state_of(project, "growing-inner") == ("ACTIVE", flavor)


@pytest.mark.release
def test_unconfirmed_server_is_shut_down_before_its_volume_is_kept(project, new_flavor):
    with project.environment("parting", platform(ONE)) as parting:
        parting.dmsctl("apply")
        resize_by_hand(project, "parting-gate", new_flavor())
        server = server_of(project, "parting-gate")
        parting.dmsctl("destroy", "--yes", "--keep-data")
        actions = [action.action for action in project.member.compute.server_actions(server)]
        assert actions[:3] == ["delete", "stop", "confirmResize"]


@pytest.mark.release
def test_hdfs_is_resized_host_by_host_behind_its_health_and_heaps_follow(project):
    hosts = {
        "nn-1": {"services": ["kerberos", "namenode"], "public": True, "volume": "2 GB"},
        "dn-1": {"services": ["datanode"], "volume": "2 GB"},
    }

    def heap(host, unit):
        return int(re.search(r"-Xmx(\d+)m", site.ssh(host, f"cat /proc/{site.pid(host, unit)}/cmdline"))[1])

    with project.environment("busy", platform(hosts)) as site:
        site.dmsctl("apply")
        site.hdfs("echo kept | hdfs dfs -put - /tmp/kept")
        before = heap("nn-1", "hdfs-namenode"), heap("dn-1", "hdfs-datanode")
        site.set("openstack/flavor", "m1.medium")
        assert site.changes("plan") >= {*resizes("m1.medium", *hosts), ("dn-1", "restart", "hdfs-datanode")}
        assert any("kerberos on nn-1" in sentence for sentence in site.json("plan")["interruptions"])

        site.ssh("nn-1", "systemctl disable hdfs-namenode")  # so it does not come back
        for _ in ("the resize", "the run that takes it up"):
            assert "hdfs-namenode does not start" in site.refusal("apply")
            assert state_of(project, "busy-nn-1") == ("VERIFY_RESIZE", "m1.medium")
            assert state_of(project, "busy-dn-1") == ("ACTIVE", "m1.small")

        site.ssh("nn-1", "systemctl enable --now hdfs-namenode")
        assert site.apply_as_planned() >= resizes("m1.medium", *hosts)
        assert state_of(project, "busy-nn-1") == state_of(project, "busy-dn-1") == ("ACTIVE", "m1.medium")
        assert (heap("nn-1", "hdfs-namenode"), heap("dn-1", "hdfs-datanode")) == (2 * before[0], 2 * before[1])
        assert site.hdfs("hdfs dfs -cat /tmp/kept") == "kept"
        assert site.changes("plan") == set()
