import http.client
import socket
import threading
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as some
from tests.unit.test_model import problems

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import MANIFEST, Backup, expiring
from dmsctl.backup import choice, drill, folder, relay
from dmsctl.backup.adoption import Adoption
from dmsctl.backup.plan import Plan, Survey
from dmsctl.backup.stores import FILES, NAMESPACE, STORES
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.secrets.store import SecretStore
from dmsctl.services import TABLE

HOSTS = """domain: a.test
hosts:
  one: {services: [kerberos, namenode, ckan], volume: 2 GB}
  two: {services: [datanode, secondary-namenode], volume: 1 GB}
"""
BACKED_UP = f"{HOSTS}backup: {{repository: /mnt/safe}}\n"


def backup(id, *stores, pieces=()):
    records = {store: {"pieces": {name: {"id": name} for name in (f"{id} {store}", *pieces)}} for store in stores}
    records.get(MANIFEST, {}).update(stores=["ckan", "kerberos"])
    return Backup(id, "ours", 1, records, [f"{id} {store}" for store in stores])


def whole(id, **options):
    return backup(id, MANIFEST, "ckan", "kerberos", **options)


def test_all_data_in_the_table_is_in_a_store_or_said_not_to_be():
    in_folders = {name.partition("/")[0] for store in STORES.values() for name in store.folders}
    unplaced = {part for part, row in TABLE.items() if row.data and not (row.store or row.renewed_with)} - in_folders
    assert unplaced == {"datanode", "journalnode", "secondary-namenode", "postgresql"}  # read through HDFS, or dumped


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ("", "backup.repository is missing"),
        ("{repository: backups}", "not a place for backups"),
        ("{repository: 's3://bucket'}", "not a place for backups"),
        ("{repository: 'rest:https://me:hunter2@a.example/x'}", "not a place for backups"),
        ("{repository: 'sftp:-oProxyCommand=x@a.example:/x', host_key: []}", "not a place for backups"),
        ("{repository: 'sftp:me@a.example:/x'}", "no host_key"),
        ("{repository: 'swift:dms:/'}", "no auth_url"),
        ("{repository: /mnt/safe, region: north}", "is for s3 and swift"),
        ("{repository: /mnt/safe, keep: 0}", "from 1 to"),
        ("{repository: /mnt/safe, evry: 1 day}", "Did you mean every?"),
    ],
)
def test_mistake_is_named_at_its_line_and_quotes_no_password(write, section, words):
    [(line, message)] = problems(write(f"{HOSTS}backup: {section}"))
    assert (line, words in message, "hunter2" in message) == (5, True, False), message


@pytest.mark.parametrize(("place", "timed"), [("~/safe", False), ("s3:https://objects.example.org/dms", True)])
def test_only_hosts_with_a_store_back_up_and_only_to_a_server_by_themselves(write, place, timed):
    hosts = write(f"{HOSTS}backup: {{repository: '{place}'}}").topology.hosts
    assert ["backup" in hosts["one"].parts, "backup-timer" in hosts["one"].parts] == [True, timed]
    assert "backup" not in hosts["two"].parts


@given(some.lists(some.tuples(some.booleans(), some.integers(0, 9)), max_size=10), some.integers(1, 4))
def test_retention_keeps_that_many_whole_backups_with_every_piece_that_they_name(runs, keep):
    backups = [
        (whole if is_whole else lambda id, **more: backup(id, "ckan", **more))(str(number), pieces=[f"{shared} ckan"])
        for number, (is_whole, earlier) in enumerate(runs)
        for shared in [min(earlier, number)]
    ]
    going, complete = {*expiring(backups, keep)}, [found for found in backups if not found.lacks]
    for kept in complete[-keep:]:
        assert not going & {piece["id"] for record in kept.records.values() for piece in record["pieces"].values()}
    assert {f"{old.id} {MANIFEST}" for old in complete[:-keep]} <= going
    assert complete or not going


def test_newest_whole_backup_is_chosen_and_one_that_is_passed_over_is_named():
    backups, told = [whole("2027-01-01"), whole("2027-01-02"), backup("2027-01-03", "ckan")], []
    assert choice.choose(backups, None, [], told.append).id == "2027-01-02"
    assert ["2027-01-03 is passed over" in notice for notice in told] == [True]
    assert choice.choose(backups, None, ["ckan"], told.append).id == "2027-01-03"
    assert choice.choose(backups, "2027-01-01", [], told.append).id == "2027-01-01"
    with pytest.raises(Failure, match="no whole backup"):
        choice.choose(backups, "2027-01-03", ["kerberos"], told.append)
    with pytest.raises(BadInput, match="There is no backup 2026"):
        choice.choose(backups, "2026", [], told.append)


@pytest.mark.parametrize(
    ("manifest", "size", "words"),
    [
        ({"versions": {"ckan": "2.12.9"}}, 1, "Set ckan.version to 2.12.9"),
        ({}, 2 << 30, "The DataNodes would get 2 GB"),
        ({"stores": ["ranger"]}, 1, "obeys Ranger"),
    ],
)
def test_backup_that_does_not_fit_is_refused(write, manifest, size, words):
    with pytest.raises(BadInput, match=words):
        choice.refuse_unfit(write(BACKED_UP), {"versions": {}, "stores": [], **manifest}, {FILES: {"bytes": size}})


def survey(**found):
    return Survey({"two": {"present": [], "restoring": None, "checkpoint": None, "pools": ["ours"], **found}})


@pytest.mark.parametrize(
    ("checkpoint", "saved", "host"),
    [(("ours", 20), ("ours", 10), "two"), (("ours", 10), ("ours", 20), None), (("ours", 10), ("earlier", 20), "two")],
)
def test_lost_namespace_comes_from_the_newest_source_that_names_these_blocks(write, checkpoint, saved, host):
    checkpoint, saved = (dict(zip(("pool", "time"), found, strict=True)) for found in (checkpoint, saved))
    plan, backups = Plan(), [Backup("1", "ours", 1, {NAMESPACE: saved})]
    plan.recover_namespace(write(BACKED_UP).topology, survey(checkpoint=checkpoint), backups)
    assert (plan.namespace["host"], NAMESPACE in plan.records) == (host, host is None)


def test_blocks_count_as_live_data_and_are_never_formatted_over(write):
    assert survey().live("1") == {FILES}
    with pytest.raises(Failure, match="neither a checkpoint nor a backup"):
        Plan().recover_namespace(write(BACKED_UP).topology, survey(), [])


def test_only_an_interrupted_restore_of_the_same_backup_is_not_live_data():
    found = survey(pools=[], present=["ckan"], restoring={"backup": "1", "stores": ["ckan"], "done": ["ckan"]})
    assert (found.live("1"), found.live("2")) == (set(), {"ckan"})


def with_secrets(environment, **values):
    with (store := SecretStore(environment)).edit(print) as stored:
        stored |= {name.replace("_", "/"): value for name, value in values.items()}
    return store


def test_another_environment_takes_the_secrets_of_the_data_and_keeps_those_of_its_hosts(write, tmp_path):
    theirs = with_secrets(write(BACKED_UP), ca_key="t", ckan_secret="t", hosts_one="t", backup_password="t")
    (tmp_path / "other").mkdir()
    ours = with_secrets(Environment(tmp_path / "other"), ca_key="o", ckan_secret="o", hosts_one="o")
    before = ours.file.read_bytes()
    Adoption(ours, theirs, same_repository=False).perform(print)
    assert ours.read() == {"ca/key": "o", "ckan/secret": "t", "hosts/one": "o"}
    assert (tmp_path / "other/secrets-before-restore.vault").read_bytes() == before


def test_folder_is_saved_without_its_key_its_repository_or_what_is_large(write, monkeypatch):
    environment = write(HOSTS)
    environment.file.write_text(f"{HOSTS}backup: {{repository: {environment.folder}/safe}}")
    for name, size in {"key": 9, "safe/config": 1, ".git/HEAD": 1, "hue.tar": 9 << 20, "locks/a.json": 1}.items():
        (file := environment.folder / name).parent.mkdir(exist_ok=True)
        file.write_bytes(b"x" * size)
    monkeypatch.setenv("DMSCTL_VAULT_PASSWORD_FILE", str(environment.folder / "key"))
    with_secrets(environment, a="1")
    files, left_out = folder.contents(environment)
    assert [file.name for file in files] == ["environment.id", "a.json", "platform.yml", "secrets.vault"]
    assert list(left_out.values()) == [9 << 20]
    assert folder.packed(environment) == folder.packed(environment)


def test_drill_of_static_hosts_is_a_lab_with_nothing_that_acts_outside(write, monkeypatch):
    environment = write("""
        provider: static
        protected: true
        domain: a.test
        hosts: {one: {services: [ckan], address: 192.0.2.1}}
        ckan: {title: 'no', acme: {email: a@example.org}, schemas: ../schema.yml}
    """)
    (environment.folder.parent / "schema.yml").write_text("dataset_type: dataset\ndataset_fields: []")
    monkeypatch.setenv("DMSCTL_SET", "{backup: {repository: /mnt/safe}}")
    copy = drill.lay_out(environment)
    monkeypatch.delenv("DMSCTL_SET")
    found = copy.platform
    assert (found.provider, found.protected, found.backup, found.ckan.acme) == ("lab", False, None, None)
    assert (found.ckan.title, copy.id) == ("no", None)


@pytest.mark.parametrize("writable", [True, False])
def test_host_that_is_lent_the_folder_can_at_most_add_to_it(tmp_path_factory, writable):
    top, old, new = tmp_path_factory.mktemp("r"), f"/snapshots/{'a' * 64}", f"/snapshots/{'b' * 64}"
    (top / "repo/snapshots").mkdir(parents=True)
    (top / "repo" / old[1:]).write_text("earlier")
    (top / "private").write_text("private")
    with relay.Server(top / "s", top / "repo", writable) as server, closing(http.client.HTTPConnection("any")) as host:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        host.sock = socket.socket(socket.AF_UNIX)
        host.sock.connect(str(top / "s"))

        def ask(*request, **headers):
            host.request(*request, headers=headers)
            return (reply := host.getresponse()).status, reply.read()

        assert ask("GET", old, Range="bytes=1-3") == (206, b"arl")
        for request in (("GET", "/../private"), ("DELETE", old), ("POST", old, "other"), ("POST", "/../x", "x")):
            assert ask(*request) == (403, b"")
        assert ask("POST", new, "newer")[0] == (200 if writable else 403)
        server.shutdown()
    assert (top / "repo" / old[1:]).read_text() == "earlier"
