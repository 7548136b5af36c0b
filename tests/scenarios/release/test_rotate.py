import json
import os
import re
import signal
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager

import pytest
import requests
from cryptography import x509
from tests.scenarios.deployment import Deployment, run
from tests.scenarios.people import Person, Sites

from dmsctl.backup.rekeying import keys_back_from, password_of
from dmsctl.backup.target import controllers_target, on_the_controller
from dmsctl.environment import Environment
from dmsctl.rotation.passwords import ROTATED
from dmsctl.secrets.service_keys import SEED, ServiceKeys
from dmsctl.secrets.store import KEY_VARIABLE, SecretStore

PLATFORM = """
domain: rotating.test
hosts:
  nn-1: {services: [namenode, kerberos, hdfs-gateway], volume: 5 GB, public: true}
  web: {services: [ckan, keycloak, datanode], volume: 20 GB, public: true}
hdfs: {replication: 1}
users:
  ana: {email: ana@example.org}
  bence: {email: bence@example.org}
"""
ANAS_OWN = "chosen by ana herself"
TLS_PORTS = {"nn-1": (443, 9871, 14000), "web": (443, 636, 9865)}
NAMENODE = "https://nn-1.rotating.test:9871/webhdfs/v1"
ASK_DIRECTORY = "LDAPTLS_CACERT=/usr/local/share/ca-certificates/dms.crt ldapwhoami -H ldaps://web.rotating.test"

# Each round logs in afresh, and so meets whatever the keytab and the KDC have at that moment.
LOG_IN_FOR_EVER = f"""export KRB5CCNAME=/tmp/round; while sleep 0.5; do
kinit -kt /etc/hadoop/hdfs.keytab hdfs/web.rotating.test &&
curl -sSfL --negotiate -u : '{NAMENODE}/user/ana/kept?op=OPEN' || echo failed; done"""
EVERY_KEYTAB_LOGS_IN = """set -e; for keytab in $(find /etc -name '*.keytab'); do
for name in $(klist -k $keytab | awk '/@/ {print $2}' | sort -u); do
kinit -c MEMORY:try -kt $keytab $name; echo $name; done; done"""


@pytest.fixture(scope="module")
def lab(environment, tmp_path_factory):
    with environment("rotating", f"{PLATFORM}backup: {{repository: {tmp_path_factory.mktemp('safe')}}}") as lab:
        lab.dmsctl("apply")
        yield lab


@pytest.fixture(scope="module")
def day_one(lab):
    return DayOne(lab)


class DayOne:
    """What people did before any rotation, and the backup of it."""

    def __init__(self, lab):
        self.lab, self.sites, self.token = lab, Sites(lab), lab.secret("ckan/api-token")
        lab.ssh("web", "kpasswd ana", stdin=f"{lab.secret('users/ana/password')}\n{ANAS_OWN}\n{ANAS_OWN}\n")
        lab.ssh("web", "kinit ana >/dev/null && echo kept | hdfs dfs -put - kept", stdin=ANAS_OWN)
        self.ana, self.bence = Person(self.sites, "ana", ANAS_OWN), self.sites.person("bence")
        self.backup = lab.json("backup")["id"]

    def requests(self):
        sites = self.sites
        return {
            "ckan": lambda: sites.whoami(sites.session(self.token)) == "admin",
            "keycloak": lambda: sites.ask_for_token("bence", self.bence.password).ok,
            "gateway": lambda: self.ana.with_token().get(f"{sites.gateway}/user/ana/kept?op=OPEN").text == "kept\n",
        }

    def assert_still_works(self):
        assert {name for name, request in self.requests().items() if not request()} == set()
        assert self.ana.passes(ANAS_OWN) == self.bence.passes(self.bence.password) == (True, True)
        assert self.sites.whoami(self.ana.sign_in()[0]) == "ana"
        assert self.lab.unhealthy() == {}

    @contextmanager
    def clients(self):
        """Yield how often each request has succeeded and failed."""
        counts, ended = Counter(), threading.Event()

        def ask():
            while not ended.wait(1):
                for name, request in self.requests().items():
                    try:
                        counts[name, bool(request())] += 1
                    except requests.RequestException, KeyError:
                        counts[name, False] += 1

        (thread := threading.Thread(target=ask)).start()
        try:
            yield counts
        finally:
            ended.set()
            thread.join()
            print(counts)


def failed(counts):
    assert all(counts[name, True] for name, _ in counts)
    return {name for name, succeeded in counts if not succeeded}


def secrets_of(lab):
    return SecretStore(Environment(lab.folder)).read()


def differing(before, after):
    return {name for name in {*before, *after} if before.get(name) != after.get(name)}


def listed(document):
    return {(change["host"], change["action"], change["resource"]) for change in document["changes"]}


def kill_rotation(lab, what, after):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(lab.command("rotate", what), stdin=subprocess.DEVNULL, **options) as rotation:
        printed = ""
        for line in rotation.stderr:
            printed += line
            if after in line:
                os.killpg(rotation.pid, signal.SIGKILL)
                return printed
    pytest.fail(printed)


def served_serials(lab):
    def served(host, port):
        shown = lab.ssh(host, f"openssl s_client -connect {host}.rotating.test:{port} </dev/null | openssl x509")
        return x509.load_pem_x509_certificate(shown.encode()).serial_number

    return {host: {served(host, port) for port in ports} for host, ports in TLS_PORTS.items()}


def test_keytabs_change_with_no_failed_request_though_the_run_is_killed(lab, day_one):
    before = secrets_of(lab)
    lab.ssh("web", "cp /etc/hadoop/hdfs.keytab /root/old.keytab")
    with_old_ticket = f"KRB5CCNAME=/root/old-ticket curl -sSfL --negotiate -u : '{NAMENODE}/user/ana/kept?op=OPEN'"
    lab.ssh("web", f"kinit -c /root/old-ticket ana && {with_old_ticket}", stdin=ANAS_OWN)
    lab.ssh("web", "cat > /root/log-in", stdin=LOG_IN_FOR_EVER)
    lab.ssh("web", "systemd-run --collect --unit=log-in -p StandardOutput=truncate:/root/rounds sh /root/log-in")

    with day_one.clients() as counts:
        kill_rotation(lab, "keytabs", after="Give the HDFS daemons their keys")
        half_spread = ServiceKeys.of(secrets_of(lab)[SEED])
        assert "keytabs has not ended" in lab.refusal("rotate", "passwords", code=2)
        done = lab.json("rotate", "keytabs")
    rounds = Counter(lab.ssh("web", "systemctl stop log-in; cat /root/rounds").splitlines())
    print(rounds)

    assert (done["resumed"], done["interruptions"], failed(counts), [*rounds]) == (True, [], set(), ["kept"])
    assert differing(before, secrets_of(lab)) == {SEED}
    assert ServiceKeys.of(secrets_of(lab)[SEED]).current == half_spread.generations[-1]
    assert lab.ssh("web", with_old_ticket) == "kept"
    lab.ssh("web", "kinit -c MEMORY:try -kt /root/old.keytab hdfs/web.rotating.test", expect=1)
    assert all("hdfs/" in lab.ssh(host, EVERY_KEYTAB_LOGS_IN) for host in TLS_PORTS)
    assert lab.hdfs("hdfs dfs -cat /user/ana/kept", "web") == "kept"
    day_one.assert_still_works()


def test_every_service_serves_its_new_certificate_as_planned(lab, day_one):
    before, serials = secrets_of(lab), served_serials(lab)
    files = {file: file.read_bytes() for file in lab.folder.rglob("*") if file.is_file()}
    plan = lab.json("rotate", "certificates", "--plan")
    assert files == {file: file.read_bytes() for file in lab.folder.rglob("*") if file.is_file()}
    assert any("namenode on nn-1" in sentence for sentence in plan["interruptions"])

    with day_one.clients() as counts:
        assert listed(lab.json("rotate", "certificates")) == listed(plan)
    assert "ckan" not in failed(counts)
    after = secrets_of(lab)
    assert {name.rpartition("/")[0] for name in differing(before, after)} == {"hosts/nn-1", "hosts/web"}
    issued = {host: x509.load_pem_x509_certificate(after[f"hosts/{host}/certificate"].encode()) for host in serials}
    assert served_serials(lab) == {host: {issued[host].serial_number} for host in serials} != serials
    day_one.assert_still_works()


def test_edit_of_the_file_does_not_ride_along(lab):
    before = secrets_of(lab)
    with lab.edited("ckan/title", "Not yet"):
        refusal = lab.refusal("rotate", "passwords", code=2)
    assert "/etc/ckan/ckan.ini" in refusal
    assert "dmsctl apply" in refusal
    assert secrets_of(lab) == before


def test_passwords_change_though_the_run_is_killed_and_an_apply_comes_between(lab, day_one):
    before = secrets_of(lab)
    printed = kill_rotation(lab, "passwords", after="Run Solr")
    drawn = secrets_of(lab)
    lab.dmsctl("apply")
    day_one.assert_still_works()
    done = lab.dmsctl("rotate", "passwords", "-vvv")

    after = secrets_of(lab)
    assert differing(before, after) == ROTATED & before.keys()
    assert differing(drawn, after) == {"rotation/unfinished"}
    shown = printed + done.stdout + done.stderr + "".join(lab.ssh(host, "journalctl") for host in TLS_PORTS)
    assert [name for name in differing(before, after) if before[name] in shown or after[name] in shown] == []
    for values, is_taken in ((before, False), (after, True)):
        console = {"realm": "master", "client": "admin-cli"}
        assert day_one.sites.ask_for_token("admin", values["keycloak/admin-password"], **console).ok == is_taken
        for name, line in {
            "kerberos/admin-password": "kinit -c MEMORY:try admin",
            "openldap/hdfs-password": f"{ASK_DIRECTORY} -xD cn=hdfs,ou=services,dc=dms -y /root/try",
            "keycloak/database-password": "PGPASSWORD=$(cat /root/try) psql -h 127.0.0.1 -U keycloak -c ''",
        }.items():
            tried = lab.dmsctl(
                "ssh", "web", "--", f"cat >/root/try; {line} </root/try", stdin=values[name], expect=None
            )
            assert (tried.returncode == 0) == is_taken, (name, tried.stderr)
    day_one.assert_still_works()


def test_new_key_alone_opens_the_backup_from_before_it(lab, day_one, tmp_path):
    store, repository = SecretStore(Environment(lab.folder)), Environment(lab.folder).platform.backup.repository
    (old_key := tmp_path / "old.key").write_bytes(store.key())
    before = store.read()
    lab.dmsctl("rotate", "vault-key")
    assert differing(before, store.read()) == {"backup/password"}

    def with_key(key, *arguments, **options):
        return run("dmsctl", *arguments, env={**os.environ, KEY_VARIABLE: str(key)}, **options)

    get_folder = ("restore", day_one.backup, "--repository", repository, "--folder", tmp_path / "saved")
    with_key(old_key, "secret", "list", "-e", lab.folder, expect=2)
    assert "another key" in with_key(old_key, *get_folder, expect=2).stderr
    with_key(store.key_file, *get_folder)
    listing = with_key(store.key_file, *Deployment.at(tmp_path / "saved").command("backup", "--list", "--json")[1:])
    assert day_one.backup in [backup["id"] for backup in json.loads(listing.stdout)["backups"]]
    assert lab.json("backup")["whole"]


def test_backup_from_before_all_rotations_restores_to_a_healthy_platform(lab, day_one):
    before = secrets_of(lab)
    lab.dmsctl("restore", day_one.backup, "--yes")
    assert secrets_of(lab) == before
    assert all("hdfs/" in lab.ssh(host, EVERY_KEYTAB_LOGS_IN) for host in TLS_PORTS)
    day_one.assert_still_works()
    assert lab.changes("plan") == set()


@pytest.fixture
def unbuilt(tmp_path):
    """An environment with a repository and no host."""
    unbuilt = Deployment(tmp_path / "unbuilt", f"{PLATFORM}backup: {{repository: {tmp_path / 'safe'}}}")
    with (store := SecretStore(Environment(unbuilt.folder))).edit(print) as values:
        store.ensure_key(print)
        values["backup/password"] = password_of(store.key())
    unbuilt.dmsctl("restic", "--", "init")
    return unbuilt


def repository_passwords(deployment):
    return len(json.loads(deployment.dmsctl("restic", "--", "key", "list", "--json").stdout))


def test_repository_that_was_away_is_handed_over_by_the_next_rotation(unbuilt, tmp_path):
    first_key = (store := SecretStore(environment := Environment(unbuilt.folder))).key()
    away = (tmp_path / "safe").rename(tmp_path / "away")
    assert "rotate vault-key again" in unbuilt.dmsctl("rotate", "vault-key").stderr
    away.rename(tmp_path / "safe")
    unbuilt.dmsctl("rotate", "vault-key")
    assert repository_passwords(unbuilt) == 1
    assert store.read()["backup/password"] == password_of(store.key())
    with on_the_controller(environment, controllers_target(environment)) as repository:
        assert first_key in keys_back_from(store.key(), repository)


def test_password_that_another_environment_may_need_is_left_to_the_operator(unbuilt):
    unbuilt.dmsctl("restic", "--", "backup", "--stdin", "--tag=dmsctl=1,backup=first,environment=other", stdin="data")
    advice = unbuilt.dmsctl("rotate", "vault-key").stderr
    assert repository_passwords(unbuilt) == 2
    unbuilt.dmsctl("restic", *re.search(r"-- key remove \w+", advice)[0].split())
    assert repository_passwords(unbuilt) == 1
