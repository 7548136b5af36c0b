"""inventories/lab-cloud, from an empty project and back to it."""

import json
import sys

import pytest
from tests.scenarios.deployment import REPOSITORY, eventually, run

pytestmark = pytest.mark.release

STRANGER = "198.51.100.10"
RESEARCHER = """
import random, fsspec, requests
keycloak, home = "https://keycloak.cloud.test", "/user/ana"
form = {"client_id": "dms-cli", "grant_type": "password", "username": "ana", "password": input()}
token = requests.post(f"{keycloak}/realms/dms/protocol/openid-connect/token", form).json()["access_token"]
hdfs = fsspec.filesystem("webhdfs", host="hdfs-gateway.cloud.test", port=443, use_https=True, token=token)
hdfs.pipe(f"{home}/Győr 1%.bin", content := random.Random(0).randbytes(20 << 20))
assert hdfs.cat_file(f"{home}/Győr 1%.bin") == content
print([(entry["name"], entry["owner"]) for entry in hdfs.ls(home, detail=True)])
print([requests.get(keycloak + path).status_code for path in ("/", "/admin/master/console/", "/realms/master")])
print(requests.get(f"{keycloak}/realms/master;%2f..%2fdms/").json()["realm"])
"""


@pytest.fixture(scope="module")
def site(project):
    with project.environment("lab-cloud", (REPOSITORY / "inventories/lab-cloud/platform.yml").read_text()) as site:
        with project.unwritten():
            plan = site.json("plan")
        assert {"resource": "vCPU", "needed": 8}.items() <= next(
            r for r in plan["quota"] if r["resource"] == "vCPU"
        ).items()
        site.reserved = site.json("apply", "--addresses-only")["dns"]
        site.first = site.json("apply", "--verify")
        yield site


def reaches(project, address, port, source="192.0.2.10"):
    knock = f"import socket; socket.create_connection(({address!r}, {port}), 1.5)"
    return run(*project.cloud.enter_prefix(source), "python3", "-c", knock, expect=None).returncode == 0


def test_platform_passes_its_checks_at_the_address_that_was_reserved(site):
    assert {check["outcome"] for check in site.first["checks"]} == {"passed"}
    assert site.first["dns"] == site.reserved
    assert [(record["name"], record["present"]) for record in site.reserved] == [
        (f"{site}.cloud.test", False) for site in ("ckan", "keycloak", "hdfs-gateway")
    ]


def test_second_apply_changes_nothing(site, project):
    with project.unwritten():
        assert site.changes("apply") == set()
    assert site.unhealthy() == {}


def test_private_host_is_reached_through_the_public_one_as_the_image_user(site, project):
    assert site.ssh("dn-2", "echo $SUDO_USER $(whoami)") == "debian root"
    assert [address.fixed_ip_address for address in project.member.network.ips()] == [
        site.ssh("ckan", "hostname -I").split()[0]
    ]
    assert not reaches(project, site.ssh("dn-2", "hostname -I").split()[0], 22)


def test_researcher_outside_uses_hdfs_with_fsspec_and_cannot_reach_the_console(site, project):
    outside = [*project.cloud.enter_prefix(STRANGER), *site.command("exec", "--", sys.executable, "-c", RESEARCHER)]
    printed = run(*outside, stdin=site.secret("users/ana/password")).stdout.splitlines()
    assert printed == ["[('/user/ana/Győr 1%.bin', 'ana')]", "[200, 403, 403]", "dms"]


def test_strangers_reach_the_sites_alone_unless_allow_from_says_otherwise(site, project):
    def opens(name, source):
        curl = site.command("exec", "--", "curl", "-sSf", "-m", "5", f"https://{name}.cloud.test/")
        return run(*project.cloud.enter_prefix(source), *curl, expect=None).returncode == 0

    address, admins = site.reserved[0]["address"], ["192.0.2.0/24"]
    assert [reaches(project, address, port, STRANGER) for port in (443, 22, 636, 14000)] == [True, False, False, False]
    with site.edited("ckan/allow_from", admins):
        site.dmsctl("apply", "--limit", "ckan", "--tags", "nginx")
        assert [opens("ckan", "192.0.2.10"), opens("ckan", STRANGER), opens("keycloak", STRANGER)] == [
            True,
            False,
            True,
        ]
        site.set("keycloak/allow_from", admins)
        site.set("gateway/allow_from", admins)
        site.apply_as_planned("--limit", "ckan", "--tags", "host")
        assert [reaches(project, address, 443, source) for source in ("192.0.2.10", STRANGER)] == [True, False]


def test_datanodes_are_kept_apart(site, project):
    groups = {group.name.split()[-1]: group for group in project.member.compute.server_groups()}
    assert (groups["datanodes"].policy, len(groups["datanodes"].member_ids)) == ("soft-anti-affinity", 2)


def test_openstack_command_works_under_exec(site, project):
    project.cloud.installation.link_openstack_command()
    listing = json.loads(site.dmsctl("exec", "--", "openstack", "server", "list", "-f", "json").stdout)
    assert {server["Name"] for server in listing} == {f"lab-cloud-{host}" for host in ("ckan", "nn-1", "dn-1", "dn-2")}


def test_volume_is_found_by_its_id_after_a_reboot_and_grows(site):
    site.hdfs("echo kept | hdfs dfs -put - /tmp/kept")
    site.reboot("nn-1")
    eventually(lambda: site.unhealthy() == {}, timeout=300)
    assert site.hdfs("hdfs dfs -cat /tmp/kept") == "kept"

    site.set("hosts/nn-1/volume", "7 GB")
    assert ("nn-1", "grow", "/srv/dms") in site.changes("apply", "--limit", "nn-1", "--tags", "host")
    with site.edited("hosts/nn-1/volume", "5 GB"):
        assert "cannot shrink" in site.refusal("apply", code=2)


def delete_server(project, name):
    project.member.compute.delete_server(server := project.member.compute.find_server(name))
    project.member.compute.wait_for_delete(server, interval=0.5)


def test_namenode_whose_server_was_deleted_is_rebuilt_around_its_volume_and_address(site, project):
    site.hdfs("echo kept | hdfs dfs -put -f - /tmp/kept")
    before = site.ssh("nn-1", "hostname -I; findmnt -no UUID /srv/dms")
    delete_server(project, "lab-cloud-nn-1")
    report = site.json("rebuild", "nn-1")
    assert (report["restored"], report["namespace"], report["dns"]) == ([], None, [])
    assert site.ssh("nn-1", "hostname -I; findmnt -no UUID /srv/dms") == before
    assert site.hdfs("hdfs dfs -cat /tmp/kept") == "kept"


def test_namenode_that_lost_its_volume_gets_its_names_from_the_backup_and_keeps_the_blocks(site, project, tmp_path):
    site.hdfs("echo kept | hdfs dfs -put -f - /tmp/kept")
    with site.edited("backup", {"repository": str(tmp_path)}):
        site.dmsctl("backup")
        site.hdfs("echo too-new | hdfs dfs -put - /tmp/too-new")
        delete_server(project, "lab-cloud-nn-1")
        storage = project.member.block_storage
        volume = storage.wait_for_status(storage.find_volume("lab-cloud-nn-1"), "available", interval=0.5)
        storage.delete_volume(volume)
        storage.wait_for_delete(volume, interval=0.5)

        assert "names of the files that were written after" in site.refusal("rebuild", "nn-1", code=2)
        report = site.json("rebuild", "nn-1", "--yes")
    assert (report["restored"], report["missing"]["broken_files"]) == (["kerberos", "hdfs-namespace"], [])
    assert site.hdfs("hdfs dfs -cat /tmp/kept") == "kept"
    assert site.ssh("dn-1", "cat /srv/dms/datanode/kept-*/* | grep -ac too-new") == "1"


def test_new_servers_come_up_around_the_data_and_address_that_destroy_kept(site, project):
    site.hdfs("echo kept | hdfs dfs -put -f - /tmp/kept")
    made = site.ssh("ckan", "ckan user add kept email=kept@example.org password=kept-over-destroy 2>&1")
    assert "kept" in made
    site.dmsctl("destroy", "--keep-data", "--yes")
    assert list(project.member.compute.servers()) == []

    site.dmsctl("apply", "--tags", "none")
    site.ssh("ckan", "for n in 1 2 3; do useradd --system earlier-$n; done")  # so that our accounts get other numbers
    again = site.json("apply", "--verify")
    assert again["dns"] == site.reserved
    assert "format" not in {change["action"] for change in again["changes"]}
    assert site.hdfs("hdfs dfs -cat /tmp/kept") == "kept"
    assert "kept@example.org" in site.ssh("ckan", "ckan user show kept")
