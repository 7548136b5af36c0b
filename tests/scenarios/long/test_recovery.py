"""A platform in use is backed up, lost, and restored on another laptop under another domain.

DMSCTL_TEST_RANGER and DMSCTL_TEST_HUE add those two, as in their own tests.
"""

import itertools
import json
import os
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from tests.scenarios import recovery
from tests.scenarios.deployment import Deployment, archive, eventually, run
from tests.scenarios.governed import Files, policy_for
from tests.scenarios.offline import offline
from tests.scenarios.people import submit
from tests.scenarios.recovery import Platform
from tests.scenarios.researchers import digests

from dmsctl.backup.drill import drill_of
from dmsctl.environment import Environment
from dmsctl.root import as_root
from dmsctl.secrets.store import KEY_VARIABLE, SecretStore

RANGER, HUE = (os.environ.get(f"DMSCTL_TEST_{name}") for name in ("RANGER", "HUE"))


@pytest.fixture(scope="module")
def used(environment, tmp_path_factory):
    with environment("first", recovery.PLATFORM) as lab:
        lab.repository = tmp_path_factory.mktemp("safe") / "our backups"
        lab.set("backup", {"repository": str(lab.repository), "keep": 2})
        if RANGER and HUE:
            lab.set("hosts/more", {"services": ["ranger", "hue"], "volume": "4 GB", "memory": "2.75 GB"})
            lab.set("ranger/archive", archive(RANGER, "ranger-2.9.0-admin.tar.gz"))
            lab.set("ranger/plugin_archive", archive(RANGER, "ranger-2.9.0-hdfs-plugin.tar.gz"))
            lab.set("hue/archive", archive(HUE))
        lab.dmsctl("apply")
        lab.kept = recovery.fill(lab, tmp_path_factory.mktemp("ana"))
        if RANGER and HUE:
            keep_bence_out(lab)
        lab.first = lab.json("backup")
        lab.seen = observe(lab, lab.kept)
        yield lab


def url_of(lab, service):
    return next(row["url"] for row in lab.json("status", expect=None)["services"] if row["name"] == service)


def in_ranger(lab):
    (session := Platform(lab).session()).auth = ("admin", lab.secret("ranger/admin-password"))
    return session, url_of(lab, "ranger")


def keep_bence_out(lab):
    session, ranger = in_ranger(lab)
    denial = policy_for("not for bence", "/data/weather/2026", "denyPolicyItems", "bence")
    assert session.post(f"{ranger}/service/public/v2/api/policy", json=denial).ok
    eventually(lambda: Files(Platform(lab), "bence").read("/data/weather/2026/empty") is None)
    in_hue(lab)


def in_hue(lab):
    session, hue = Platform(lab).session(), url_of(lab, "hue")
    assert submit(session, session.get(hue), username="ana", password=recovery.CHANGED).ok
    accounts = "SELECT id, username, date_joined FROM auth_user WHERE username = 'ana'"
    return lab.ssh("more", f'cd /; runuser -u postgres -- psql -At hue -c "{accounts}"')


def observe(lab, kept):
    seen = recovery.observe(lab, kept)
    if RANGER and HUE:
        session, ranger = in_ranger(lab)
        policy = session.get(f"{ranger}/service/public/v2/api/service/hdfs/policy/not for bence").json()
        query = {"requestUser": "bence", "accessResult": 0, "resourcePath": "/data/weather/2026/empty"}
        query |= {"sortBy": "eventTime", "sortType": "asc"}
        audit = lambda: session.get(f"{ranger}/service/assets/accessAudit", params=query).json()  # noqa: E731
        first = eventually(lambda: audit().get("vXAccessAudits"))[0]["eventId"]
        reads = [Files(Platform(lab), "bence").read(f"/data/weather/{name}") for name in ("wind", "2026/empty")]
        seen |= {"ranger": (policy["guid"], first, reads), "hue": in_hue(lab)}
    return seen


def with_repository(folder):
    return {"env": {**os.environ, "DMSCTL_SET": json.dumps({"backup": {"repository": str(folder)}})}}


@contextmanager
def untouched(lab):
    def processes():
        units = {"data": "ckan-web krb5-kdc postgresql hdfs-gateway", "apps": "keycloak vault nifi"}
        return [lab.pid(host, names) for host, names in units.items()], digests(lab.folder)

    before = processes()
    yield
    assert processes() == before


def test_backup_names_its_stores_and_says_what_it_leaves_out(used):
    assert used.first["stores"].keys() >= {"environment", "kerberos", "openldap", "keycloak", "ckan", "atlas"}
    assert used.first["stores"]["hdfs-files"] == sum(map(len, recovery.FILES.values())) + len("long")
    assert used.first["left_out"].items() >= {
        ("the collection mirror, with backup: false", 1000),
        ("HDFS outside the homes and collections", 200),
    }
    assert not any(b"day one" in file.read_bytes() for file in used.repository.rglob("*") if file.is_file())


def test_backup_with_nothing_new_sends_under_a_hundredth_and_shows_no_secret(used):
    done = used.dmsctl("backup", "--json", "-vvvv")
    second = json.loads(done.stdout)
    assert second["sent"] < second["bytes"] / 100
    assert used.secret("backup/password") not in done.stderr
    assert [found["id"] for found in used.json("backup", "--list")["backups"]] == [used.first["id"], second["id"]]


def test_restore_names_the_live_data_and_leaves_it_alone_unless_told(used):
    with untouched(used):
        refusal = used.refusal("restore", "--service", "ckan", code=2)
    assert "CKAN's uploaded files" in refusal
    assert "Kerberos" not in refusal


def test_wrong_key_damage_and_a_newer_format_change_nothing(used, tmp_path):
    copy = with_repository(damaged := shutil.copytree(used.repository, tmp_path / "copy"))
    (stranger := tmp_path / "stranger.key").write_text("another key")
    with untouched(used):
        wrong = used.dmsctl("restore", "--yes", env={**os.environ, KEY_VARIABLE: str(stranger)}, expect=2)
        assert "the key is another one" in wrong.stderr

        (pack := max(damaged.glob("data/*/*"), key=lambda file: file.stat().st_size)).chmod(0o600)
        with pack.open("r+b") as file:
            file.seek(1 << 20)
            file.write(b"bit rot")
        assert "is damaged" in used.dmsctl("restore", "--yes", expect=1, **copy).stderr

        tags = f"dmsctl=99,backup=2099-01-01T000000Z,environment={Environment(used.folder).id}"
        used.dmsctl("restic", "--", "backup", "--stdin", "--tag", tags, stdin="from the future", **copy)
        assert "A newer dmsctl" in used.dmsctl("restore", "--yes", expect=2, **copy).stderr


def test_full_target_is_named_and_shows_in_status(used, tmp_path):
    run(*as_root(["mount", "-t", "tmpfs", "-o", "size=4m,mode=777", "small", str(tmp_path)]))
    try:
        with untouched(used):
            assert "is full" in used.dmsctl("backup", expect=1, **with_repository(tmp_path)).stderr
    finally:
        run(*as_root(["umount", str(tmp_path)]))
    assert "is full" in used.unhealthy()["data", "last backup"]


@contextmanager
def uploads_coming_and_going(lab):
    sites, stop = Platform(lab), threading.Event()
    admin = sites.session(lab.secret("ckan/api-token"))
    sites.result(admin, "package_create", name="busy", owner_org="wildfires")

    def send(action, text, **fields):
        form = {"data": {**fields, "description": text}, "files": {"upload": ("file.bin", text)}}
        return admin.post(f"{sites.ckan}/api/3/action/{action}", **form).json()["result"]["id"]

    def churn():
        earlier = send("resource_create", "first", package_id="busy")
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            newer = send("resource_create", f"made {number}", package_id="busy")
            send("resource_patch", f"replaced {number}", id=earlier)
            sites.result(admin, "resource_patch", id=earlier, clear_upload=True, url="https://example.org/moved")
            sites.result(admin, "resource_delete", id=earlier)
            earlier = newer

    with ThreadPoolExecutor() as pool:
        working = pool.submit(churn)
        try:
            yield
        finally:
            stop.set()
        working.result()


def assert_every_upload_has_its_file(lab):
    sites = Platform(lab)
    resources = sites.result(sites.session(), "package_show", id="busy")["resources"]
    uploads = [resource for resource in resources if resource["url_type"] == "upload"]
    assert uploads
    assert [sites.session().get(found["url"]).text for found in uploads] == [found["description"] for found in uploads]


def test_backup_while_ckan_is_busy_heals_status_and_lets_the_oldest_expire(used):
    with uploads_coming_and_going(used):
        assert used.json("backup")["expired"] == [used.first["id"]]
    assert used.unhealthy() == {}
    assert [found["whole"] for found in used.json("backup", "--list")["backups"]] == [True, True]


@pytest.mark.release
def test_one_service_comes_back_alone(used):
    used.dmsctl("backup")
    sites = Platform(used)
    sites.result(sites.session(used.secret("ckan/api-token")), "dataset_purge", id="fires")
    assert Files(sites, "ana").write("/user/ana/newer")
    keycloak = used.pid("apps", "keycloak")
    assert used.json("restore", "--service", "ckan", "--yes")["restored"] == ["ckan"]
    assert Files(sites, "ana")("DELETE", "/user/ana/newer", "DELETE").json() == {"boolean": True}
    assert used.pid("apps", "keycloak") == keycloak
    hers = sites.session(used.kept["tokens"][1])
    assert sites.result(hers, "package_search", q="fires", include_private=True)["count"] == 1


@pytest.mark.release
def test_standing_transfer_brings_again_what_a_restore_of_hdfs_took_away(used):
    files = Files(Platform(used), "ana")
    feed = {"source": "hpc:cluster-1/~/feed/*", "target": "hdfs:/data/weather/feed"}
    with used.edited("transfers", {"feed": {**feed, "user": "ana", "every": "5 s", "settle": "1 s"}}):
        used.ssh("hpc", "runuser -l hpc-ana -c 'mkdir feed'")
        used.dmsctl("apply", "--limit", "apps")
        used.ssh("hpc", "runuser -l hpc-ana -c 'printf late > feed/late'")
        eventually(lambda: files("GET", "/data/weather/feed/late", "OPEN").ok)
        first = files.status("/data/weather/feed/late")["fileId"]
        used.dmsctl("restore", "--service", "hdfs", "--yes")
        eventually(lambda: files("GET", "/data/weather/feed/late", "OPEN").text == "late")
        assert files.status("/data/weather/feed/late")["fileId"] != first


@pytest.mark.release
def test_drill_passes_and_leaves_the_backup_and_the_platform_as_they_were(used):
    before = digests(used.repository)
    with used.edited("webhooks", {"audit": {"url": "https://hpc.first.test/"}}), untouched(used):
        command = used.command("restore", "--drill", "--json")
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as drilling:
            next(line for line in drilling.stderr if "Run the KDC" in line)
            drill = Deployment.at(drill_of(Environment(used.folder)).folder)
            assert not {"webhooks", "backup"} & Environment(drill.folder).platform.model_fields_set
            knock = "runuser -u {} -- curl -sS -m 5 --noproxy '*' -o /dev/null http://10.213.0.1:3142/"
            assert drill.dmsctl("ssh", "data", "--", knock.format("root"), expect=None).returncode == 0
            assert drill.dmsctl("ssh", "data", "--", knock.format("kerberos"), expect=None).returncode == 7
            report, said = drilling.communicate()
    assert drilling.returncode == 0, said
    assert {check["outcome"] for check in json.loads(report)["checks"]} == {"passed"}
    assert (digests(used.repository), drill.folder.exists()) == (before, False)


def test_key_and_backup_bring_all_back_elsewhere_with_no_registry(used, tmp_path, monkeypatch):
    used.dmsctl("bundle", bundle := tmp_path / "first.bundle.tar")
    key = shutil.copy(SecretStore(Environment(used.folder)).key_file, tmp_path)
    used.dmsctl("destroy", "--yes")

    for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "laptop"))
    monkeypatch.setenv(KEY_VARIABLE, key)
    with offline():
        run("dmsctl", "restore", "--folder", tmp_path / "again", "--repository", used.repository, "--bundle", bundle)
        lab = Deployment.at(tmp_path / "again")
        lab.set("domain", "second.test")
        try:
            report = restore_with_an_interruption(lab, "--bundle", bundle)
            assert {check["outcome"] for check in report["checks"]} == {"passed"}
            assert report["missing"]["left_out"]["the collection mirror, with backup: false"] == 1000
            moved = {record["name"]: bool(record["address"]) for record in report["dns"]}
            assert (moved["keycloak.first.test"], moved["keycloak.second.test"]) == (False, True)

            assert observe(lab, used.kept) == used.seen
            assert_every_upload_has_its_file(lab)
            recovery.assert_stored_key_works(lab, used.kept, tmp_path)
            assert lab.unhealthy() == {}
        finally:
            lab.dmsctl("destroy", "--yes")


def restore_with_an_interruption(lab, *options):
    with subprocess.Popen(lab.command("restore", *options), stderr=subprocess.PIPE, text=True) as first:
        said = list(itertools.takewhile(lambda line: "Run the DataNode" not in line, first.stderr))
        assert first.poll() is None, "".join(said)
        first.kill()
    assert "A restore has not ended" in lab.refusal("apply", *options, code=2)
    return lab.json("restore", *options)
