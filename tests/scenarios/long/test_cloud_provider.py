"""The provider by itself, with hosts that run no service."""

import shutil
import signal
import subprocess
import time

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
            for pid in [job.pid, *descendants(job.pid)]:
                subprocess.call(["kill", f"-{signal.SIGKILL}", str(pid)], stderr=subprocess.DEVNULL)
        (killed.folder / "secrets.vault").unlink()
    assert project.contents() == before
    assert neighbour.ssh("inner", "hostname") == "inner"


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
