"""Backups to real servers. The tests go on from each other."""

import os
import subprocess
import tempfile
import time

import pytest
from tests.scenarios.deployment import eventually
from tests.scenarios.release import repository_servers as servers
from tests.scenarios.release.repository_servers import DISK, SERVER
from tests.scenarios.traces import command_lines

PLATFORM = """
domain: repos.test
hosts:
  kdc: {services: [kerberos], volume: 1 GB}
  idp: {services: [keycloak], volume: 2 GB}
  store: {}
users: {ana: }
"""
HOSTS = ("kdc", "idp")
TIMER = {"every": "1 minute", "keep": 2}
SOME_PERIODS = 300


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return tmp_path_factory.mktemp("keys")


@pytest.fixture(scope="module")
def lab(environment, keys):
    with environment("repos", PLATFORM) as lab:
        (lab.folder / "host_vars").mkdir()
        (lab.folder / "host_vars/store.yml").write_text(f"host_extra_ports: {servers.OPEN_PORTS}")
        lab.dmsctl("apply")
        servers.set_up(lab, keys)
        yield lab


def whole(lab):
    return [backup["id"] for backup in lab.json("backup", "--list")["backups"] if backup["whole"]]


def soon(condition):
    """Each look is a run of dmsctl, which must leave the hosts some of the processor."""
    return eventually(lambda: time.sleep(3) or condition(), SOME_PERIODS)


def status_shows(lab, cause, *hosts):
    return soon(lambda: {host for (host, _), found in lab.unhealthy().items() if cause in found} == {*hosts})


def heals(lab):
    return soon(lambda: not lab.unhealthy())


def stop_timers(lab):
    for host in HOSTS:
        lab.ssh(host, "systemctl stop dms-backup")


def checksums(lab, folder):
    return {*lab.ssh("store", f"find {DISK}/{folder} -type f -exec sha256sum {{}} +").splitlines()}


def assert_no_secret_in(lab, text):
    for secret in (servers.HUSH, lab.secret("backup/password"), lab.secret("backup/ssh-key").splitlines()[4]):
        assert not [line for line in text.splitlines() if secret in line]


def watched(lab, verb, *arguments, expect=0):
    """Run it at its most verbose, and see that neither its output nor any command line has a secret."""
    lines = set()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        command = lab.command(verb, "-vvvv", *arguments)
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as run:
            while run.poll() is None:
                lines |= {line for line in command_lines() if "restic" in line or "dms" in line}
                time.sleep(0.2)
        log.seek(0)
        output = log.read()
    assert run.returncode == expect, output[-6000:]
    assert any("/restic " in line for line in lines)
    assert_no_secret_in(lab, "\n".join((output, *lines)))
    return output


def test_the_timer_makes_a_bucket_and_whole_backups(lab):
    lab.ssh("kdc", "kadmin.local addprinc -randkey by-hand")
    lab.set("backup", {"repository": f"s3:https://{SERVER}:8001/bucket/dms", "ca": "store.pem", **TIMER})
    assert_no_secret_in(lab, str(lab.dmsctl("apply", "-vvvv")))
    soon(lambda: whole(lab))
    stores = next(backup["stores"] for backup in lab.json("backup", "--list")["backups"] if backup["whole"])
    assert [*stores] == ["environment", "kerberos", "keycloak", "openldap"]
    assert heals(lab)
    with lab.edited("backup/ca", None):
        assert "backup.ca" in lab.refusal("backup", "--list")


def test_a_server_that_is_down_shows_until_it_is_back_and_old_backups_expire(lab):
    first = whole(lab)[0]
    lab.ssh("store", "systemctl stop s3")
    assert "does not answer" in lab.refusal("backup", "--list")
    assert status_shows(lab, "does not answer", *HOSTS)
    lab.ssh("store", "systemctl start s3")
    assert heals(lab)
    assert soon(lambda: first not in (kept := whole(lab)) and len(kept) == TIMER["keep"])


def test_a_store_that_was_made_anew_is_not_backed_up_until_it_is_restored(lab):
    lab.ssh("kdc", "systemctl stop dms-backup krb5-kdc krb5-admin-server; rm -r /srv/dms/kerberos /srv/dms/backup")
    lab.dmsctl("apply")
    assert status_shows(lab, "kerberos: It was made anew", "kdc")
    before = whole(lab)[-1]
    assert "by-hand" not in lab.ssh("kdc", "kadmin.local listprincs")

    watched(lab, "restore", "--service", "kerberos", "--yes")
    assert "by-hand" in lab.ssh("kdc", "kadmin.local listprincs")
    assert soon(lambda: whole(lab)[-1] > before)
    assert heals(lab)


def test_a_wrong_login_shows(lab):
    lab.dmsctl("secret set", "backup/secret-key", stdin=f"{servers.HUSH}, but wrong")
    lab.dmsctl("apply")
    assert "refuses the login" in watched(lab, "backup", expect=1)
    assert status_shows(lab, "refuses the login", *HOSTS)


def test_sftp_needs_the_right_host_key_and_room(lab, keys):
    def use(host_key):
        repository = f"sftp://keeper@{SERVER}:2222/{DISK}/sftp/dms"
        lab.set("backup", {"repository": repository, "host_key": (keys / host_key).read_text().strip(), **TIMER})

    use("other_key.pub")
    assert "another host key" in lab.refusal("backup")
    assert not checksums(lab, "sftp")
    use("host_key.pub")
    lab.dmsctl("apply")
    watched(lab, "backup")

    lab.ssh("store", f"cat /dev/zero > {DISK}/filler", expect=1)
    assert "is full" in lab.refusal("backup")
    assert status_shows(lab, "is full", *HOSTS)
    lab.ssh("store", f"rm {DISK}/filler")
    assert heals(lab)


def test_a_stale_backup_shows(lab):
    stop_timers(lab)
    lab.ssh("idp", """echo '{"succeeded": 1000000000}' > /srv/dms/backup/last.json""")
    assert lab.unhealthy()["idp", "last backup"] == "The last backup is stale: it is from 2001-09-09 01:46 UTC."


def test_a_drill_passes_and_leaves_the_repository_as_it_was(lab):
    before = checksums(lab, "sftp")
    report = lab.json("restore", "--drill")
    assert report["restored"] == ["kerberos", "keycloak", "openldap"]
    assert {check["outcome"] for check in report["checks"]} == {"passed"}
    assert checksums(lab, "sftp") == before


def test_an_append_only_server_loses_nothing_until_another_login_lets_backups_expire(lab):
    place = f"rest:https://{SERVER}:{{}}/dms"
    lab.set("backup", {"repository": place.format(8002), "ca": "store.pem", "keep": 1, "append_only": True})
    first = lab.json("backup")["id"]
    before = checksums(lab, "rest")
    watched(lab, "backup")
    assert "does not let this login delete" in lab.refusal("backup", "--expire")
    assert checksums(lab, "rest") > before
    assert len(both := whole(lab)) == 2

    with lab.edited("backup/repository", place.format(8003)):
        assert lab.json("backup", "--expire", env=os.environ | servers.DELETING) == {"expired": [first]}
    assert whole(lab) == both[1:]
    lab.dmsctl("restic", "--", "check", "--read-data")


def test_swift_takes_an_application_credential(lab):
    eventually(lambda: lab.ssh("store", "systemctl show --property=SubState --value swift-set-up") != "running", 900)
    lab.dmsctl("secret set", "backup/credential-id", stdin=lab.ssh("store", "cat /root/credential-id"))
    lab.set("backup", {"repository": "swift:backups:/dms", "auth_url": f"http://{SERVER}:5000/v3", "region": "one"})
    watched(lab, "backup")
    assert len(whole(lab)) == 1
    lab.dmsctl("restic", "--", "check", "--read-data")
    lab.dmsctl("secret set", "backup/credential-secret", stdin="wrong")
    assert "refuses the login" in lab.refusal("backup", "--list")


def test_no_journal_has_a_secret(lab):
    journals = "\n".join(lab.ssh(host, "journalctl --all --output=export") for host in HOSTS)
    assert "has expired" in journals
    assert_no_secret_in(lab, journals)
