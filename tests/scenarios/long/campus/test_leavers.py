"""What people leave behind."""

import json
import tarfile

import pytest
from tests.scenarios.researchers import Researcher

pytestmark = pytest.mark.release


@pytest.fixture(scope="module")
def left(campus, lab, sites, university, tmp_path_factory):
    """Two closed accounts that have made the same things: one from the file, and one from the provider."""
    lab.set("users/lea", {"name": "Lea Leaver", "organizations": {"wildfires": "editor"}})
    lab.dmsctl("apply")
    otto = university.enrol("otto", "fire-staff", email="otto@uni.example", firstName="Otto Outgoing")
    for name, session in (("lea", sites.person("lea").with_token()), ("otto", otto.with_token())):
        for path in (f"/user/{name}/notes/é 1.txt", f"/data/weather/by-{name}"):
            campus.put(session, path, name.encode())
        campus.put(session, f"/user/{name}/empty", b"")
        for dataset, private in ((f"{name}-public", False), (f"{name}-private", True)):
            campus.call(session, "package_create", name=dataset, owner_org="wildfires", private=private)
            resource = campus.upload(session, "resource_create", "old.bin", b"old", package_id=dataset).json()["result"]
            assert campus.upload(session, "resource_patch", "new.bin", f"by {dataset}", id=resource["id"]).ok
    lea = Researcher(sites, "lea", tmp_path_factory.mktemp("lea")).sign_in()
    lea.run("credentials", "set", "sftp://files.outside.test", "--user=lea", "--password-stdin", stdin="her password")
    lea.copy("hdfs:/user/lea/empty", "hdfs:/user/lea/notes/")

    assert "lea's account is open" in lab.refusal("leaver", "lea", "--erase", "--yes", code=2)
    lab.set("users/lea", None)
    lab.set("institution/people", {"otto": {"disabled": True}})
    lab.dmsctl("apply")
    assert otto.sign_in()[1].status_code == 403


def contents(file):
    with tarfile.open(file) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}


def test_hand_over(campus, lab, left, ana):
    assert "no open account named lea" in lab.refusal("leaver", "otto", "--hand-over=lea", code=2)
    planned = lab.changes("leaver", "otto", "--hand-over=ana", "--plan")
    assert not campus.status(ana, "/user/ana/from-otto")
    assert lab.changes("leaver", "otto", "--hand-over=ana") == planned
    assert campus.hdfs(ana, "GET", "/user/ana/from-otto/notes/é 1.txt", "OPEN").content == b"otto"
    assert {campus.status(ana, path)["owner"] for path in ("/user/ana/from-otto/notes", "/data/weather/by-otto")} == {
        "ana"
    }
    assert campus.call(ana, "package_show", id="otto-private")["creator_user_id"] == campus.call(ana, "user_show")["id"]
    assert not lab.changes("leaver", "otto", "--hand-over=ana")

    assert {change[2] for change in lab.changes("leaver", "otto", "--erase", "--yes")} == {
        "name, address and picture in CKAN",
        "name and address in the directory",
    }
    assert "Outgoing" not in lab.ssh("login", "slapcat -f /etc/ldap/dms/slapd.conf -o ldif-wrap=no")


def test_export_and_erase(campus, lab, sites, left, marta, tmp_path):
    asked = lab.refusal("leaver", "lea", "--erase", code=2)
    assert "dataset lea-private" in asked and "hdfs:/user/lea, with 3 files" in asked and "stored login" in asked
    assert campus.status(marta, "/user/lea")

    lab.dmsctl("leaver", "lea", "--export", tmp_path / "lea", "--erase", "--yes")
    assert contents(tmp_path / "lea/home.tar") == {
        "home/notes/é 1.txt": b"lea",
        "home/empty": b"",
        "home/notes/empty": b"",
    }
    saved = contents(tmp_path / "lea/ckan.tar")
    assert json.loads(saved["ckan/account.json"])["fullname"] == "Lea Leaver"
    assert {b"old", b"by lea-private", b"by lea-public"} <= {*saved.values()}

    assert not campus.status(marta, "/user/lea")
    assert campus.status(marta, "/data/weather/by-lea")["owner"] == "hdfs"
    assert sites.action(marta, "package_show", id="lea-private").status_code == 404
    assert not lab.ssh("data", "grep -rl 'by lea-private' /srv/dms/ckan/storage", expect=1)
    assert sites.session().get(campus.call(marta, "package_show", id="lea-public")["resources"][0]["url"]).ok
    assert not lab.changes("leaver", "lea", "--erase", "--yes")
    assert not lab.changes("plan")
