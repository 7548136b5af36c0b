"""A site's network: the small lab with a proxy as its only way out, and hosts behind a jump host."""

import json
import os
import sys
import zipfile
from pathlib import Path

import pytest
from tests.scenarios.deployment import SMALL, Deployment, eventually, run
from tests.scenarios.outside import Outside, free_port
from tests.scenarios.portal import Portal

from dmsctl.access import close_connections
from dmsctl.artifacts import conda
from dmsctl.artifacts.catalog import cache_folder
from dmsctl.environment import Environment

NN_2 = "10.213.0.13"
JAR = "com.googlecode.json-simple:json-simple:1.1.1"

_ON_THE_CONTROLLER = f"""
import sys
from pathlib import Path
from dmsctl import site_network
from dmsctl.artifacts import archive, conda, maven, pypi
from dmsctl.environment import Environment

folder, scratch, url = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
site_network.adopt(Environment(folder))
print(archive.fetch(f"{{url}}/notes.txt", scratch).read_text())
print(conda.resolve(["example"], scratch), maven.hashes(["{JAR}"], scratch))
print(pypi.resolve(["example"], [], [], "3.12", scratch))
"""


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    with Outside(tmp_path_factory.mktemp("outside")) as outside:
        yield outside


def start_acme(outside):
    files = {"certificate": str(outside.certificate), "privateKey": str(outside.key)}
    (config := outside.folder / "pebble.json").write_text(
        json.dumps({"pebble": {"listenAddress": f"127.0.0.1:{(port := free_port())}", **files}})
    )
    # It cannot reach the lab to see the challenge.
    outside.run(
        port, "pebble", "-config", config, PEBBLE_VA_ALWAYS_VALID="1", PEBBLE_VA_NOSLEEP="1", PEBBLE_WFE_NONCEREJECT="0"
    )
    return f"https://acme.outside.test:{port}/dir"


def start_repository(outside):
    conda.install(conda.resolve(["rclone>=1.70"], cache_folder()), outside.folder / "conda", "/", cache_folder())
    options = (f"--addr=127.0.0.1:{(port := free_port())}", f"--cert={outside.certificate}", f"--key={outside.key}")
    login = {"RCLONE_USER": "dms", "RCLONE_PASS": "for the repository"}
    outside.run(
        port, outside.folder / "conda/bin/rclone", "serve", "restic", outside.folder / "backups", *options, **login
    )
    return f"rest:https://backup.outside.test:{port}/"


@pytest.fixture(scope="module")
def lab(environment, outside):
    with environment("site", SMALL) as lab:
        mirror = outside.start_proxy_for(lab, "ckan")
        lab.set("site", {"proxy": outside.proxy, "ca": str(outside.authority), "apt_mirror": mirror})
        lab.set("ckan/hostname", "data.example.test")
        lab.set("backup/repository", start_repository(outside))
        lab.dmsctl("secret set", "backup/user", stdin="dms")
        lab.dmsctl("secret set", "backup/user-password", stdin="for the repository")
        lab.dmsctl("apply", "--verify")
        yield lab


def problems(lab, *arguments):
    return {
        (found["host"], found["problem"]) for found in lab.json("plan", "--tags=host", *arguments, expect=1)["site"]
    }


def test_packages_backups_and_certificates_go_through_the_proxy(lab, outside):
    assert outside.asked_for("/nginx_")
    assert "403" in lab.ssh("ckan", "apt-get -o Acquire::http::Proxy=http://10.213.0.1:3142 update 2>&1", expect=None)
    lab.dmsctl("backup")
    lab.dmsctl("restore", "--service=kerberos", "--yes")
    # Last, since nothing trusts its root, and so verify would fail.
    lab.set("ckan/acme", {"email": "ops@example.org", "directory": start_acme(outside)})
    lab.dmsctl("apply")
    assert "Pebble" in lab.dmsctl("exec", "--", "openssl", "s_client", "-connect", "data.example.test:443").stdout
    assert not lab.changes("plan")
    assert not lab.unhealthy()
    assert not outside.asked_for("lab.test")


def test_flows_name_all_that_the_proxy_was_asked_for(lab, outside):
    flows = lab.json("show", "--flows")["flows"]
    listed = {f"{flow['destination']}:{flow['port']}" for flow in flows if flow["through_proxy"]}
    assert {request.split()[1] for request in outside.asked_for("CONNECT ")} <= listed
    rules = lab.ssh("nn-1", "nft list chain inet dms input")
    opened = {
        f"{flow['protocol']} dport {flow['port']} " for flow in flows if flow["destination"] in ("nn-1", "all hosts")
    }
    assert all(any(port in line for port in opened) for line in rules.splitlines() if "saddr" in line)


def test_datastore_loads_a_table_from_outside(lab, outside):
    (folder := outside.folder / "tables").mkdir()
    (folder / "rain.csv").write_text("day,mm\n2027-01-07,4\n")
    portal, url = Portal(lab), outside.serve(folder)[0]
    resource = portal.call("resource_create", package_id=portal.dataset()["id"], url=f"{url}/rain.csv", format="CSV")
    eventually(lambda: "2027-01-07" in portal.attempt("datastore_search", resource_id=resource["id"])[1])


def test_controller_gets_its_software_through_the_proxy(lab, outside, tmp_path):
    for subdir in ("linux-64", "noarch"):
        record = {"name": "example", "version": "1", "build": "0", "build_number": 0, "depends": [], "sha256": "0" * 64}
        (folder := tmp_path / f"served/conda-forge/{subdir}").mkdir(parents=True)
        packages = {"example-1-0.tar.bz2": record} if subdir == "noarch" else {}
        (folder / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, "packages": packages}))
    (folder := tmp_path / "served/simple/example").mkdir(parents=True)
    with zipfile.ZipFile(folder / "example-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("example-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: example\nVersion: 1\n")
    (tmp_path / "served/notes.txt").write_text("from outside")
    fill = f"from dmsctl.artifacts import maven; import pathlib; maven.hashes(['{JAR}'], pathlib.Path())"
    run(sys.executable, "-c", fill, cwd=tmp_path)
    (tmp_path / "served/maven").symlink_to(Path("~/.m2/repository").expanduser())
    url = outside.serve(tmp_path / "served")[0]
    mirror = f"<mirrors><mirror><id>site</id><mirrorOf>*</mirrorOf><url>{url}/maven</url></mirror></mirrors>"
    (scratch := tmp_path / "scratch").mkdir()
    (scratch / ".mvn").mkdir()
    (scratch / ".mvn/maven.config").write_text("--settings=settings.xml\n")
    (scratch / "settings.xml").write_text(
        f"<settings><localRepository>{scratch}/m2</localRepository>{mirror}</settings>"
    )
    mirrors = {"CONDA_CHANNEL_ALIAS": url, "UV_DEFAULT_INDEX": f"{url}/simple", "UV_NO_CACHE": "1"}
    said = run(sys.executable, "-c", _ON_THE_CONTROLLER, lab.folder, scratch, url, env={**os.environ, **mirrors}).stdout
    assert all(words in said for words in ("from outside", "noarch/example-1-0", JAR, "example==1"))


def test_plan_names_the_setting_that_fails(lab, outside):
    with lab.edited("site/proxy", f"http://127.0.0.1:{free_port()}"):
        assert any(problem.startswith("site.proxy: ") and "refused" in problem for _, problem in problems(lab))
    with lab.edited("site/apt_mirror", outside.serve(outside.folder)[0]):
        assert any(problem.startswith("site.apt_mirror: ") and "404" in problem for _, problem in problems(lab))
        with lab.edited("site/ca", None):
            assert any("goes in site.ca" in problem for _, problem in problems(lab))
    with lab.edited("ckan/acme/directory", "https://unlisted.outside.test/dir"):
        [(host, problem)] = problems(lab)
        assert host == "ckan" and problem.startswith("site.proxy: unlisted.outside.test:443") and "403" in problem


def test_resolvers_and_time_servers_come_and_go(lab):
    files = "cat /etc/resolv.conf /etc/chrony/chrony.conf"
    before = lab.ssh("dn-1", files)
    with (
        lab.edited("site/resolvers", NN_2),
        lab.edited("site/ntp", "time.site.test"),
        lab.tuned(host_extra_ports=["53/udp", "123/udp"]),
    ):
        lab.dmsctl("apply", "--tags=host")
        assert {problem.partition(":")[0] for host, problem in problems(lab) if host == "nn-2"} == {
            "site.resolvers",
            "site.ntp",
        }
        lab.ssh(
            "nn-2",
            "apt-get install -qqy --no-install-recommends dnsmasq-base && "
            f"systemd-run --unit=dns dnsmasq -k --no-resolv --local=/test/ --host-record=time.site.test,{NN_2} && "
            "systemd-run --unit=ntp chronyd -n -x 'local stratum 8' allow 'pidfile /run/ntp.pid'",
        )
        eventually(lambda: lab.dmsctl("plan", "--tags=host", expect=None).returncode == 0)
        assert "System clock wrong by" in lab.ssh("dn-1", "chronyd -Q -t 30 2>&1")
    assert ("dn-1", "revert", "/etc/resolv.conf") in lab.apply_as_planned("--tags=host")
    assert lab.ssh("dn-1", files) == before


def test_hosts_are_reached_through_the_jump_host(environment):
    with environment("machines", "domain: machines.test\nhosts: {gate: {}, inner: {}}") as machines:
        machines.dmsctl("apply", "--tags", "none")
        platform = {
            "provider": "static",
            "domain": "inner.test",
            "static": {"user": "operator-1", "identity_file": "key", "ssh_from": "10.213.0.11/32"},
            "hosts": {"inner": {"services": "kerberos", "address": "10.213.0.12"}},
            "site": {"jump_host": {"host": "10.213.0.11", "user": "operator-1", "identity_file": "key"}},
        }
        site = Deployment(
            machines.folder.parent / "inner", json.dumps(platform), machines.command("exec", "--", "dmsctl")
        )
        run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", site.folder / "key")
        machines.add_operator("inner", site.folder / "key.pub")
        (site.folder / "known_hosts").write_text(
            machines.dmsctl("exec", "--", "ssh-keyscan", "10.213.0.11", "10.213.0.12").stdout
        )
        assert "site.jump_host cannot be used" in site.refusal("plan")

        machines.add_operator("gate", site.folder / "key.pub")
        site.dmsctl("apply", "--verify")  # its firewall now admits the jump host alone
        close_connections(Environment(site.folder))
        assert site.ssh("inner", "hostname") == "inner"
        assert not site.unhealthy()
