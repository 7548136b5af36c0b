"""A platform with collections, and what must hold on it whether ACLs or Ranger enforce them."""

from urllib.parse import quote

import pytest
from tests.scenarios.deployment import eventually
from tests.scenarios.people import Sites

ODD_PATH = "/pilots/Győr 100% & co+/it's $x;#1"
GOVERNED = f"""
domain: governed.test
hosts:
  data: {{services: [kerberos, namenode, datanode, hdfs-gateway], volume: 8 GB, memory: 2.5 GB}}
  admin: {{services: [keycloak, datanode], volume: 8 GB, memory: 2.75 GB}}
hdfs:
  settings: {{dfs.heartbeat.interval: 1s}}
organizations: {{wildfires: , urban-air: }}
users:
  ana: {{organizations: {{wildfires: editor}}}}
  eva: {{organizations: {{wildfires: member}}}}
  bence: {{organizations: {{urban-air: editor}}}}
  otto:
  marta: {{admin: true}}
collections:
  weather: {{write: wildfires, read: urban-air, quota: 1 GB, snapshots: {{every: 1 minute, keep: 2}}}}
  odd: {{path: "{ODD_PATH}", write: [otto], read: [project], replication: 1}}
"""


def policy_for(name, path, kind, user):
    """One that an admin adds in Ranger."""
    item = {"users": [user], "accesses": [{"type": access} for access in ("read", "execute")]}
    return {
        "service": "hdfs",
        "name": name,
        "resources": {"path": {"values": [path], "isRecursive": True}},
        kind: [item],
    }


class Files:
    """HDFS as one person has it, through the gateway."""

    def __init__(self, sites, name):
        self.url, self.session = sites.gateway, sites.person(name).with_token()

    def __call__(self, method, path, operation, data=None, **query):
        headers = {"Content-Type": "application/octet-stream"}
        query = {"op": operation, **query}
        return self.session.request(method, self.url + quote(path), params=query, data=data, headers=headers)

    def may(self, *request, **query):
        reply = self(*request, **query)
        assert reply.ok or "Permission denied" in reply.text, reply.text
        return reply.ok

    def write(self, path, text="text"):
        return self.may("PUT", path, "CREATE", text, overwrite="true")

    def read(self, path):
        return self("GET", path, "OPEN").text if self.may("GET", path, "OPEN") else None

    def status(self, path):
        return self("GET", path, "GETFILESTATUS").json()["FileStatus"]

    def names(self, path):
        listing = self("GET", path, "LISTSTATUS").json()
        assert "FileStatuses" in listing, listing
        return [status["pathSuffix"] for status in listing["FileStatuses"]["FileStatus"]]


class Team:
    def __init__(self, lab):
        self.lab, self.sites = lab, Sites(lab)
        for name in ("ana", "eva", "bence", "otto", "marta"):
            setattr(self, name, Files(self.sites, name))

    def job(self, job, collection, **options):
        return self.lab.dmsctl("ssh", "data", "--", "dms-collections", job, collection, **options)

    def shell(self, name, line, **options):
        return self.lab.ssh(
            "admin", f"kinit {name} >/dev/null && {line}", stdin=self.sites.person(name).password, **options
        )


class AccessRules:
    @pytest.fixture
    def folder(self, team, request):
        return f"/data/weather/{request.node.name}"

    def test_writers_share_what_each_makes_and_readers_only_read(self, team, folder):
        assert team.ana.may("PUT", folder, "MKDIRS")
        assert team.ana.write(f"{folder}/by-web", "a")
        team.shell("eva", f"echo b | hdfs dfs -put - {folder}/deep/by-rpc")
        assert team.eva.may("POST", f"{folder}/by-web", "APPEND", "e")
        assert team.ana.write(f"{folder}/deep/beside")
        assert (team.bence.read(f"{folder}/by-web"), team.bence.read(f"{folder}/deep/by-rpc")) == ("ae", "b\n")
        assert not team.bence.write(f"{folder}/his")
        assert not team.bence.may("POST", f"{folder}/by-web", "APPEND", "x")
        assert not team.bence.may("DELETE", f"{folder}/by-web", "DELETE")

    def test_outsider_learns_nothing_even_of_a_file_that_its_owner_opened(self, team, folder):
        team.ana.write(file := f"{folder}/file")
        assert team.ana.may("PUT", file, "SETPERMISSION", permission="777")
        for path, operation in ((file, "OPEN"), (file, "GETFILESTATUS"), ("/data/weather", "LISTSTATUS")):
            assert not team.otto.may("GET", path, operation)
        assert "weather" in team.otto.names("/data")

    def test_writer_cannot_change_the_collection_itself(self, team):
        assert not team.ana.may("PUT", "/data/weather", "SETPERMISSION", permission="777")
        assert not team.ana.may("PUT", "/data/weather", "CREATESNAPSHOT")
        assert not team.otto.may("DELETE", ODD_PATH, "DELETE", recursive="true")
        assert not team.ana.write("/data/beside")

    def test_one_person_can_be_the_writer_of_a_path_with_odd_letters(self, team):
        assert team.otto.write(f"{ODD_PATH}/a b")
        assert (team.ana.read(f"{ODD_PATH}/a b"), team.ana.write(f"{ODD_PATH}/hers")) == ("text", False)

    def test_homes_are_private_and_tmp_keeps_files_from_others(self, team):
        assert team.ana.write("/user/ana/hers")
        assert not team.eva.may("GET", "/user/ana/hers", "GETFILESTATUS")
        assert team.marta.read("/user/ana/hers") == "text"
        assert team.ana.may("PUT", "/tmp/hers", "CREATE", "text", permission="600", overwrite="true")
        assert (team.ana.read("/tmp/hers"), team.eva.read("/tmp/hers")) == ("text", None)
        assert not team.eva.may("DELETE", "/tmp/hers", "DELETE")

    def test_deleted_file_comes_back_from_a_snapshot(self, team, folder):
        team.ana.write(file := f"{folder}/file", "version 1")
        team.job("snapshot", "weather")
        old = file.replace("weather", f"weather/.snapshot/{max(team.bence.names('/data/weather/.snapshot'))}", 1)
        assert (team.bence.read(old), team.otto.read(old)) == ("version 1", None)
        assert not team.otto.may("GET", old, "GETFILESTATUS")
        assert not team.otto.may("GET", "/data/weather/.snapshot", "LISTSTATUS")
        team.shell("eva", f"hdfs dfs -rm {file} && hdfs dfs -cp {old} {file}")
        assert team.bence.read(file) == "version 1"

    def test_new_rules_hold_for_old_files_and_snapshots_and_restart_nothing(self, team, folder):
        team.ana.write(file := f"{folder}/file")
        assert team.ana.may("PUT", folder, "MODIFYACLENTRIES", aclspec="user:ana:rwx")
        team.job("snapshot", "weather")
        old = file.replace("weather", f"weather/.snapshot/{max(team.ana.names('/data/weather/.snapshot'))}", 1)
        with team.lab.edited("collections/weather/write", ["otto"]):
            team.lab.set("collections/weather/read", ["wildfires"])
            assert not {"restart", "reload", "start"} & {action for _, action, _ in team.lab.changes("apply")}
            eventually(lambda: team.bence.read(file) is None, timeout=5)
            assert (team.bence.read(old), team.otto.read(old), team.ana.read(file)) == (None, "text", "text")
            assert team.otto.write(f"{folder}/his")
            assert not team.ana.may("PUT", folder, "SETPERMISSION", permission="777")
            assert not team.ana.write(f"{folder}/hers")
        team.lab.dmsctl("apply", "--tags", "collections")
        eventually(lambda: team.bence.read(file) == "text", timeout=5)
