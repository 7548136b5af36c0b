from pathlib import Path

import pytest
import yaml
from dms_transfer import reference
from dms_transfer.local_files import LocalFiles
from dms_transfer.output import printable
from hypothesis import given
from hypothesis import strategies as st
from tests.unit.test_model import problems
from tests.unit.test_people import TEAM

from ansible_collections.dms.platform.extensions.transfers import addresses, guard, selection
from ansible_collections.dms.platform.extensions.transfers.errors import Failed
from ansible_collections.dms.platform.extensions.transfers.places.place import Entry
from ansible_collections.dms.platform.extensions.transfers.rules import Rules
from dmsctl import transfers

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
WITH_NIFI = TEAM.replace("namenode]", "namenode, nifi, vault]")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("hdfs:///user//ana/./a b/", "hdfs:/user/ana/a b/"),
        ("ckan:fires", "ckan:fires"),
        ("hpc:one/~/100%25?#", "hpc:one/~/100%25?#"),
        ("HTTPS://ana:secret@Example.org:443/a%20b?token=secret#top", "https://example.org/a b"),
        ("ftp://example.org:2121/run#2?.nc", "ftp://example.org:2121/run#2?.nc"),
        ("s3://bucket/a%20b", "s3://bucket/a%20b"),
    ],
)
def test_place_is_shown_as_meant_and_without_a_secret(typed, shown):
    assert str(addresses.parse(typed)) == shown


@pytest.mark.parametrize(
    "typed",
    [
        *("hdfs:user/ana", "hdfs://namenode/user", "hpc:/scratch", "file:///etc/passwd", "https://", "hdfs:/a/../b"),
        *(
            "https://a.org/open/%2e%2e/shut",
            "source:a/..\\shut",
            "ftp://ana:2024/secret@a.org/f",
            "https://a:secret/@b",
        ),
    ],
)
def test_bad_place_is_refused_without_quoting_a_password(typed):
    with pytest.raises(Failed) as refusal:
        addresses.parse(typed)
    assert "secret" not in str(refusal.value)


@given(st.sampled_from(["hdfs:/", "ckan:a/", "hpc:a/", "local:a/", "s3://a/"]), st.text())
def test_place_reads_back_as_it_is_shown(start, path):
    try:
        address = addresses.parse(start + path)
    except Failed:
        assert ".." in path or "\0" in path or path.startswith("/")
    else:
        assert addresses.parse(str(address)) == address


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.0.0.1", "100.64.0.1", "169.254.169.254", "0.0.0.0", "224.0.0.1"),
        *("::1", "fe80::1", "fd00::1"),
        *("::ffff:10.0.0.1", "64:ff9b::a00:1", "::a00:1", "fec0::1", "2002:a00:1::"),
    ],
)
def test_address_inside_a_network_is_not_public(address):
    assert not guard.is_public(address)


@pytest.fixture
def hosts_file(tmp_path):
    (file := tmp_path / "hosts").write_text("1.2.3.4 one.a.test one\n1.2.3.50 two.a.test two\n")
    return file


def test_public_address_passes_unless_it_is_the_platforms_own(hosts_file):
    """Nothing is dialled."""
    own = guard.Guard(str(hosts_file), frozenset({("10.0.0.1", 443)}))
    assert [own.require(address, 443) for address in ("1.2.3.5", "2600::1", "10.0.0.1")]
    for peer in (("1.2.3.4", 443), ("::ffff:1.2.3.4", 443), ("10.0.0.1", 444)):
        with pytest.raises(Failed):
            own.require(*peer)


def test_guard_of_a_running_transfer_follows_the_platforms_hosts(hosts_file):
    running, before = guard.Guard(str(hosts_file)), hosts_file.read_text()
    assert running.require("1.2.3.5", 443)
    hosts_file.write_text(f"{before}1.2.3.5 three.a.test three\n")
    with pytest.raises(Failed):
        running.require("1.2.3.5", 443)
    hosts_file.write_text(before)
    assert running.require("1.2.3.5", 443)


def test_guard_lets_nothing_pass_without_the_list_of_hosts(tmp_path):
    with pytest.raises(FileNotFoundError):
        guard.Guard(str(tmp_path / "missing")).require("1.2.3.5", 443)


def test_settings_that_restart_the_transfer_service_name_no_other_host():
    roles = Path(__file__).parents[2] / "roles"
    settings = (roles / "transfers/vars/main.yml").read_text()
    assert "dms_run.members" not in settings
    written = yaml.safe_load((roles / "host/tasks/network.yml").read_text())[0]["dms.platform.service"]["files"]
    assert "hosts.j2" in written[yaml.safe_load(settings)["transfers_own"]["hosts"]]["template"]


@pytest.mark.parametrize(
    ("pattern", "matching"),
    [("*.nc", {"a.nc"}), ("**/*.nc", {"a.nc", "run/b.nc"}), ("r?n", {"run/b.nc", "run/c"}), ("[x]", {"[x]"})],
)
def test_pattern_matches(pattern, matching):
    paths = ("a.nc", "run/b.nc", "run/c", "[x]")
    assert {path for path in paths if selection.matches(path, pattern.split("/"))} == matching


@pytest.mark.parametrize(
    ("target", "there", "is_file"),
    [
        *(("/in", None, False), ("/run-1.0", None, False), ("/b.nc/", None, False), ("/b.nc", "folder", False)),
        *(("/b.nc", None, True), ("/README", None, True), ("/other", "file", True)),
    ],
)
def test_one_file_goes_into_the_target_unless_that_names_a_file(target, there, is_file):
    assert selection.names_a_file(target, there and Entry(target, there), "README") is is_file


def test_operators_login_is_used_only_inside_the_named_source_and_by_its_readers(write):
    environment = write(f"{WITH_NIFI}sources:\n  ours: {{url: 'https://a.org/data', user: u, read: fires}}\n")
    rules = Rules(**transfers.rules(environment, {"sources/ours/password": "secret"}))
    rules.people = {"in": ["fires"], "out": []}

    def has_login(user, url):
        return bool(rules.ends(user, url, "hdfs:/x")[0].login)

    assert has_login("in", "https://A.org:443/data/x") and has_login("in", "source:ours/x")
    assert not has_login("out", "https://a.org/data/x")
    assert not any(has_login("in", url) for url in ("https://a.org/data2", "http://a.org/data", "https://a.org:1/data"))
    assert rules.ends("in", "source:ours/..;/%2e", "hdfs:/x")[0].address.as_typed == "/data/..%3B/%252e"


def test_host_key_can_be_pasted_from_ssh_keyscan(write):
    scanned = "".join(f"      {line}\n" for line in ("# a.org:22 SSH-2.0", f"a.org {KEY}", f"{KEY} me"))
    text = f"{WITH_NIFI}hpc:\n  one:\n    host: a.org\n    host_key: |\n{scanned}"
    assert write(text).platform.hpc["one"].host_key == [KEY, f"{KEY} me"]


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ("hpc: {one: {host: a.org}}", "no host_key"),
        (f"hpc: {{one: {{host: a.org, host_key: {KEY}, jump: {{host: b.org}}}}}}", "hpc.one.jump has no host_key"),
        (f"hpc: {{one: {{host: 'me@a.org', host_key: {KEY}}}}}", "Leave out user@"),
        ("sources: {one: {url: 'https://u:secret@a.org'}}", "a user or a password"),
        ("sources: {one: {url: 'https://a.org?key=secret'}}", "has a query"),
        ("sources: {one: {url: 'https://a.org', region: x}}", "takes no region"),
        ("sources: {one: {url: 'sftp://a.org'}}", "no host_key"),
        ("sources: {one: {url: 'ftp://a.org', read: firse}}", "fires"),
        ("transfers: {one: {source: 'hpc:one/a', target: 'hdfs:/a', user: ana}}", "not under hpc"),
        ("transfers: {one: {source: 'hdfs:/a', target: 's3://a', user: ana}}", "A target starts with"),
        ("transfers: {one: {source: 'hdfs:/a', target: 'hdfs:/a/b', user: ana}}", "inside its source"),
        ("transfers: {one: {source: 'hdfs:/a', target: 'ckan:a', user: anna}}", "not under users"),
    ],
)
def test_mistake_is_named(write, section, words):
    [(_, message)] = problems(write(f"{WITH_NIFI}{section}\n"))
    assert words in message
    assert "secret" not in message


def test_platform_can_touch_only_what_the_command_named(tmp_path):
    for name in ("in/a.txt", "private"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    source, target, part = LocalFiles("in/*.txt", False), LocalFiles("out", True), ".dms-0a._COPYING_"
    assert b"".join(source.read(f"{tmp_path}/in/a.txt", 3)) == b"a.txt"
    target.write(f"{tmp_path}/{part}", [b"new"], 0, None)
    for forbidden in (
        lambda: list(source.read(f"{tmp_path}/private", 0)),
        lambda: list(source.read(f"{tmp_path}/in/../private", 0)),
        lambda: source.write(f"{tmp_path}/in/{part}", [b"new"], 0, None),
        lambda: target.rename(f"{tmp_path}/{part}", f"{tmp_path}/private"),
        lambda: target.read(f"{tmp_path}/out/kept", 0),
        lambda: target.remove(f"{tmp_path}/out/kept"),
        lambda: target.children(str(tmp_path)),
    ):
        with pytest.raises(PermissionError):
            forbidden()
    assert Path("private").read_text() == "private"


def test_name_cannot_steer_the_terminal():
    assert printable("Győr\x1b[2J\n\udcff") == "Győr\\x1b[2J\\n\\udcff"


def test_references_flags_become_places():
    assert reference.places("in", "/scratch", "ana", "one", True) == ("hdfs:/user/ana/in", "hpc:one/scratch/")
    source, target = map(addresses.parse, reference.places("~/out", "", "ana", "one", False))
    assert (str(source), str(target)) == ("hpc:one/~/out", "hdfs:/user/ana/")
