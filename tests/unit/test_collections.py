import hashlib
import io
import tarfile

import pytest
from tests.scenarios.file_server import serving
from tests.unit.test_model import problems
from tests.unit.test_people import HOSTS, TEAM

from dmsctl import governance
from dmsctl.artifacts.cache import Release
from dmsctl.artifacts.catalog import recipes
from dmsctl.artifacts.recipe import sha256_of
from dmsctl.errors import BadInput, Failure
from dmsctl.exposure import openings
from dmsctl.secrets import generate

LISTED = f"{TEAM}collections:\n  fires: {{write: fires}}\n"
WITH_RANGER = HOSTS.replace("namenode]", "namenode, ranger]")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        *((f"path: {path}", "system folder") for path in ("/", "/user", "/user/ana/x", "/tmp/", "/system")),
        *((f"path: '/data/{name}'", "does not take as text") for name in ("*", "a?", "{USER}", "a:b", "a,b", "a\\b")),
        *((f"path: '{path}'", "no dot in front") for path in ("//user", "/data/../user", "/.reserved/raw", "/a /b")),
        ("path: data/x", "does not start with /"),
        ("path: 'hdfs://nn/data/x'", "does not start with /"),
        ("path: /data/fires/", "the same folder as collections.fires"),
        ("path: /data/fires/2026", "inside collections.fires"),
        ("read: [fire]", "Did you mean fires?"),
        ("replication: 3", "there are 2 DataNodes"),
        ("quota: 4", "not a size"),
        ("snapshots: {every: 1 month}", "not a length of time"),
        ("snapshots: {every: 30}", "not a length of time"),
        ("snapshots: {keep: 0}", "from 1 to"),
    ],
)
def test_mistake_is_named_at_its_line(write, entry, words):
    [(line, message)] = problems(write(f"{LISTED}  other: {{{entry}}}"))
    assert (line, words in message) == (14, True), message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (f"{LISTED}  all: {{path: /data}}", "inside collections.all"),
        (LISTED.replace("  marta:", "  fires:"), "both an organization and a user"),
        (f"{HOSTS.replace(' keycloak,', '')}collections:\n  a: {{read: project}}", "no host runs keycloak"),
        ("domain: a.test\nhosts: {one: {}}\ncollections: {a: }", "needs namenode"),
    ],
)
def test_collection_that_cannot_hold_is_refused(write, content, words):
    assert [words in message for _, message in problems(write(content))] == [True]


@pytest.mark.parametrize(("text", "seconds"), [("1 day", 86400), ("day", 86400), ("12h", 43200), ("2 Weeks", 1209600)])
def test_length_of_time_is_read_as_people_write_it(write, text, seconds):
    collections = write(f"{LISTED}  other: {{snapshots: {{every: {text}}}}}").platform.collections
    assert collections["other"].snapshots.every == seconds


def test_groups_follow_the_path_and_not_the_name(write):
    def groups(content):
        return governance.access_groups(write(content).topology).keys()

    assert groups(LISTED) == groups(LISTED.replace("  fires: {write", "  renamed: {path: /data/fires, write"))
    assert groups(LISTED).isdisjoint(groups(LISTED.replace("{write", "{path: /other/fires, write")))


@pytest.mark.parametrize("password", ["alllowercase1", "NoDigitsHere", "Sh0rt", "With a space1", "Back\\slash1"])
def test_password_that_ranger_would_refuse_is_refused_up_front(password):
    with pytest.raises(BadInput, match="ranger/admin-password"):
        generate.check_settable({}, "ranger/admin-password", password)


def test_generated_password_is_one_that_ranger_takes(write):
    generate.fill(values := {}, write(WITH_RANGER).topology, "id", {})
    assert generate.check_settable({}, "ranger/admin-password", values["ranger/admin-password"]) is None


def test_ranger_is_for_admins_even_on_a_public_host():
    assert {opening["source"] for opening in openings(["ranger"], True, ["192.0.2.0/24"], {})} == {"192.0.2.0/24"}


@pytest.fixture
def apache(tmp_path, monkeypatch):
    (folder := tmp_path / "dist/ranger/2.9.0/plugins/hdfs").mkdir(parents=True)
    with serving(tmp_path / "dist") as url:
        monkeypatch.setenv("DMSCTL_APACHE_MIRROR", url)
        yield folder / "ranger-2.9.0-hdfs-plugin.tar.gz"


def publish(file, content):
    with tarfile.open(file, "w:gz") as tar:
        tar.addfile(tarfile.TarInfo(f"top/lib/ranger-hdfs-plugin-impl/{content}"), io.BytesIO())
    digest = hashlib.sha512(file.read_bytes()).hexdigest().upper()
    file.with_suffix(".gz.sha512").write_text(f"{file.name}: {digest[:64]}\n    {digest[64:]}\n")


def test_apaches_digest_is_checked_and_then_the_environments_own(write, apache, tmp_path):
    environment = write(WITH_RANGER)
    release = Release(recipes(environment.platform, environment.folder)["ranger-plugin"], environment.folder / "locks")
    publish(apache, "first")
    apache.write_bytes(apache.read_bytes()[:-1])
    with pytest.raises(Failure, match=r"(?s)SHA-512.*ranger\.plugin_archive"):
        release.pin()
    publish(apache, "first")
    release.pin()
    assert release.lock() == {"sha256": sha256_of(apache)}
    publish(apache, "second")
    assert sha256_of(release.recipe.tarball(release.lock(), tmp_path)) == release.lock()["sha256"]
    with pytest.raises(Failure, match="SHA-256"):  # as on a colleague's machine, which has to download it
        release.packed()


def test_download_that_cannot_be_had_stops_apply_before_any_host(run, write, apache):
    hosts = "{one: {services: [kerberos, keycloak, namenode, datanode, ranger], address: 127.0.0.1}}"
    environment = write(f"provider: static\ndomain: a.test\nstatic: {{ssh_from: 127.0.0.1}}\nhosts: {hosts}\n")
    assert "name a file of your own in ranger.archive" in run("dmsctl", "apply", expect=1)
    assert environment.id is None
