"""Collections, enforced by ACLs. The tests follow each other."""

import pytest
from tests.scenarios.deployment import eventually
from tests.scenarios.governed import GOVERNED, ODD_PATH, AccessRules, Team

pytestmark = pytest.mark.release

ODD_NAMES = ["a+b c", "100%25", "x;y#z?", "李"]


@pytest.fixture(scope="module")
def team(environment):
    with environment("governed", GOVERNED) as lab:
        lab.dmsctl("apply")
        yield Team(lab)


class TestWithAcls(AccessRules):
    pass


def collections(team):
    return {row["name"]: row for row in team.lab.json("status", expect=None)["collections"]}


def copies(team, marker, host):
    return team.lab.ssh(host, f"grep -rl {marker} /srv/dms/datanode/blocks", expect=None).split()


def spoil(team, marker, host):
    [block] = copies(team, marker, host)
    team.lab.ssh(host, f"printf X | dd of={block} conv=notrunc status=none")


def test_files_moved_in_get_the_rules_and_the_number_of_copies(team):
    for name in ODD_NAMES:
        assert team.otto.may("PUT", f"/user/otto/batch/{name}/{name}", "CREATE", "text", permission="600")
    assert team.otto.may("PUT", "/user/otto/batch", "SETPERMISSION", permission="1777")
    assert team.otto.may("PUT", "/user/otto/batch", "RENAME", destination=f"{ODD_PATH}/batch")
    team.job("tidy", "odd")
    assert team.ana.status(f"{ODD_PATH}/batch")["permission"] == "770"
    for path in (f"{ODD_PATH}/batch/{name}/{name}" for name in ODD_NAMES):
        assert (team.ana.read(path), team.ana.status(path)["replication"]) == ("text", 1)


def test_quota_counts_each_byte_once_and_stops_a_write(team):
    usage = team.marta("GET", "/data/weather", "GETQUOTAUSAGE").json()["QuotaUsage"]
    assert usage["spaceQuota"] == 2 << 30
    assert "quota" in team.ana("PUT", "/data/weather/big", "CREATE", "x", blocksize=2 << 30).text


def test_check_finds_a_bad_copy_and_a_lost_file_and_status_names_them_until_they_are_replaced(team):
    team.ana.write(short := "/data/weather/two", "two-copies")
    team.ana("PUT", lost := "/data/weather/one", "CREATE", "one-copy", replication=1)
    spoil(team, "two-copies", "admin")
    spoil(team, "one-copy", "admin" if copies(team, "one-copy", "admin") else "data")
    assert lost in team.job("check", "weather", expect=1).stderr
    assert [collections(team)["weather"][fault] for fault in ("short", "damaged")] == [[short], [lost]]
    assert "collection weather: No whole copy" in team.lab.dmsctl("status", expect=1).stdout

    team.ana.write(short, team.ana.read(short))
    team.ana.write(lost, "again")
    team.job("check", "weather")
    assert collections(team)["weather"]["healthy"]
    eventually(lambda: team.job("snapshot", "weather") and team.lab.unhealthy() == {})  # one may hold the lost block


def test_snapshots_come_by_themselves_and_only_those_expire(team):
    team.marta("PUT", "/data/weather", "CREATESNAPSHOT", snapshotname="weather@paper")
    before = team.ana.names("/data/weather/.snapshot")
    eventually(lambda: len(now := team.ana.names("/data/weather/.snapshot")) == 3 and now != before, timeout=70)
    assert "weather@paper" in team.ana.names("/data/weather/.snapshot")
    assert (collections(team)["weather"]["snapshots"], collections(team)["odd"]["snapshots"]) == (2, 0)


def test_entry_that_is_taken_out_keeps_its_data_and_its_name_opens_nothing_old(team):
    team.marta.write("/archive/2020/old")
    with team.lab.edited("collections", {"weather": {"path": "/archive", "read": ["otto"]}}):
        assert ("data", "update", "hdfs:/archive") in team.lab.apply_as_planned("--tags", "collections")
        eventually(lambda: team.otto.read("/archive/2020/old") == "text", timeout=5)
        eventually(lambda: team.ana.read("/archive/2020/old") is None, timeout=5)
        assert [person.read("/data/weather/two") for person in (team.otto, team.ana, team.marta)] == [
            None,
            None,
            "two-copies",
        ]

        team.lab.set("collections", {"inner": {"path": "/data/weather/inner"}})
        assert "hdfs:/data/weather is closed" in team.lab.refusal("apply", "--tags", "collections")
        team.lab.set("collections", {"outer": {"path": "/data", "snapshots": {}}})
        assert "HDFS does not nest them" in team.lab.refusal("apply", "--tags", "collections")
        team.lab.set("collections", None)
        team.lab.dmsctl("apply", "--tags", "collections")
        assert collections(team) == {}
        team.lab.dmsctl("prune", "--yes")
    team.lab.dmsctl("apply")
    eventually(lambda: team.bence.read("/data/weather/two") == "two-copies", timeout=5)
    assert "weather@paper" in team.bence.names("/data/weather/.snapshot")
