"""Bundles of a lab that never existed, and of static hosts whose image has moved on since."""

import pytest
from tests.scenarios.deployment import Deployment, run
from tests.scenarios.offline import offline
from tests.scenarios.traces import traces_of

from dmsctl.environment import Environment
from dmsctl.prepare import releases_of

LAB = """
domain: bundled.test
hosts:
  one: {services: [kerberos]}
"""
MACHINES = """
domain: machines.test
hosts:
  older: {}
  newer: {}
"""
SITE = """
provider: static
domain: site.test
static: {user: operator-1, identity_file: key}
hosts:
  older: {services: [kerberos, namenode], address: 10.213.0.11, memory: 2 GB}
  newer: {services: [datanode], address: 10.213.0.12, memory: 2 GB}
"""
CUT_OFF = """echo 'Acquire::http::Proxy "http://127.0.0.1:9";' > /etc/apt/apt.conf.d/90lab"""
APT_STATE = """find /etc/apt /var/lib/apt/lists /var/cache/apt/archives -type f ! -name lock -exec md5sum {} + | sort
find / -xdev -name '*.deb' -o -name packages.tar -o -name 'dms-apt-*'"""
KERBEROS_VERSION = "dpkg-query --show --showformat='${Version}' libkrb5-3"


def test_lab_is_built_from_its_bundle_alone(environment, tmp_path):
    with environment("bundled", LAB) as lab:
        made = lab.json("bundle", cwd=tmp_path)
        assert made["file"] == str(tmp_path / "bundled.bundle.tar")
        assert traces_of("bare") == []
        with offline() as caches:
            lab.dmsctl("apply", "--verify", "--bundle", made["file"])
            assert list((caches / "cache/bundles").glob("*/")) == []
            with lab.edited("hosts/one/services", ["kerberos", "namenode", "datanode"]):
                assert "lacks what" in lab.refusal("apply", "--bundle", made["file"], code=2)
                assert "cannot be had" in lab.refusal("apply")
        assert "502" in lab.ssh("one", "apt-get update 2>&1", expect=None)


@pytest.fixture(scope="module")
def machines(environment):
    with environment("lender", MACHINES) as lab:
        lab.dmsctl("apply", "--tags", "none")  # boots them, but installs nothing
        yield lab


@pytest.fixture(scope="module")
def site(machines):
    site = Deployment(machines.folder.parent / "site", SITE, program=machines.command("exec", "--", "dmsctl"))
    run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", site.folder / "key")
    for host in ("older", "newer"):
        machines.add_operator(host, site.folder / "key.pub")
    keys = machines.dmsctl("exec", "--", "ssh-keyscan", "10.213.0.11", "10.213.0.12").stdout
    (site.folder / "known_hosts").write_text(keys)
    for release in releases_of(Environment(site.folder)).values():
        release.packed()  # under exec, no registry answers
    return site


def test_static_hosts_of_another_patch_level_are_built_and_keep_their_apt(machines, site, tmp_path):
    bundle, shifts = tmp_path / "site.tar", {"older": "~1", "newer": "+9"}
    for host in shifts:
        machines.ssh(host, "apt-get update -q && apt-get install -qy libkrb5-3 && apt-get clean")
    version, before = machines.ssh("older", KERBEROS_VERSION), {host: machines.ssh(host, APT_STATE) for host in shifts}
    made = site.json("bundle", "-o", bundle)
    assert (made["systems"], made["lab_image"]) == (["debian 12"], False)
    assert before == {host: machines.ssh(host, APT_STATE) for host in shifts}

    for host, shift in shifts.items():  # Kerberos's libraries accept only each other's exact version
        machines.ssh(host, f"{CUT_OFF} && sed -i 's/{version}/&{shift}/g' /var/lib/dpkg/status")
    before = {host: machines.ssh(host, APT_STATE) for host in shifts}
    with offline():
        machines.ssh("newer", """sed -i --follow-symlinks '/^VERSION_ID/s/12/13/' /etc/os-release""")
        assert "newer runs debian 13" in site.refusal("apply", "--bundle", bundle, code=2)
        assert machines.ssh("older", "ls -d /etc/dms /run/dms-lock.json", expect=None) == ""
        machines.ssh("newer", """sed -i --follow-symlinks '/^VERSION_ID/s/13/12/' /etc/os-release""")

        said = site.dmsctl("apply", "--verify", "--bundle", bundle).stderr
    assert "newer went back to the bundle's" in said
    assert "older went back" not in said
    assert "apt removed" not in said
    assert {machines.ssh(host, KERBEROS_VERSION) for host in shifts} == {version}
    assert before == {host: machines.ssh(host, APT_STATE) for host in shifts}
    assert site.changes("apply") == set()
