"""The static provider, on machines that a second lab lends, as a user with sudo."""

import pytest
from tests.scenarios.deployment import Deployment, run

pytestmark = pytest.mark.release

MACHINES = """
domain: machines.test
hosts:
  one: {services: [ckan, kerberos, namenode, datanode], volume: 20 GB}
  two: {}
"""
PLATFORM = """
provider: static
domain: site.test
static: {user: operator-1, identity_file: key}
hosts:
  main: {services: [ckan, kerberos, namenode], address: 10.213.0.11, device: /dev/disk/by-id/virtio-data, public: yes, memory: 2 GB}
  store: {services: [datanode], address: 10.213.0.12}
ckan: {hostname: data.site.test}
"""  # noqa: E501
OURS = "ls -d /etc/dms /etc/hadoop /etc/ckan /etc/solr /opt/dms /srv/dms /var/lib/dms /etc/systemd/system/dms-*"


@pytest.fixture(scope="module")
def machines(environment):
    with environment("machines", MACHINES) as lab:
        lab.dmsctl("apply", "--tags", "none")  # boots them and fills the cache, but installs nothing
        yield lab


@pytest.fixture(scope="module")
def site(machines):
    site = Deployment(machines.folder.parent / "site", PLATFORM, program=machines.command("exec", "--", "dmsctl"))
    run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", site.folder / "key")
    for host in ("one", "two"):
        machines.add_operator(host, site.folder / "key.pub")
        machines.ssh(host, "echo '192.0.2.1 theirs' >> /etc/hosts")
    return site


def test_unknown_host_key_is_refused(machines, site):
    assert "known_hosts" in site.refusal("apply")
    keys = machines.dmsctl("exec", "--", "ssh-keyscan", "10.213.0.11", "10.213.0.12").stdout
    (site.folder / "known_hosts").write_text(keys)


def test_firewall_that_would_shut_the_operator_out_is_refused(site):
    with site.edited("static/ssh_from", ["192.0.2.0/24"]):
        assert "You connect from 10.213.0.1" in site.refusal("apply")


def test_plan_on_bare_machines_changes_nothing(machines, site):
    assert site.changes("plan") >= {("store", "start", "hdfs-datanode"), ("main", "install", "package nginx")}
    assert machines.ssh("one", f"{OURS} /run/dms-*", expect=None) == ""
    assert not (site.folder / "secrets.vault").exists()


def test_apply_builds_the_platform(site):
    site.dmsctl("apply", "--verify")
    assert site.changes("apply") == set()
    assert site.ssh("store", "whoami") == "root"
    site.dmsctl("exec", "--", "curl", "-sSf", "https://data.site.test/api/3/action/status_show")


def test_private_ports_are_closed_to_others(site):
    site.dmsctl("exec", "--", "curl", "-sS", "--connect-timeout", "2", "https://main.site.test:9871", expect=28)


def test_another_environment_can_neither_use_nor_destroy_the_machines(site):
    other = Deployment(site.folder.parent / "other", PLATFORM, site.program)
    for name in ("key", "known_hosts"):
        (other.folder / name).symlink_to(site.folder / name)
    assert "belongs to the environment" in other.refusal("apply")
    assert "belongs to the environment" in other.refusal("destroy", "--yes")
    assert site.unhealthy() == {}


def test_destroy_removes_ours_and_only_ours(machines, site):
    site.dmsctl("destroy", "--yes")
    for host in ("one", "two"):
        assert machines.ssh(host, f"{OURS}; nft list tables; pgrep 'java|nginx|postgres|krb5'", expect=None) == ""
        hosts = machines.ssh(host, "cat /etc/hosts")
        assert "theirs" in hosts
        assert "site.test" not in hosts
    assert machines.ssh("one", "mount /dev/disk/by-id/virtio-data /mnt && ls -A /mnt") == ""
    assert site.changes("destroy", "--yes") == set()
