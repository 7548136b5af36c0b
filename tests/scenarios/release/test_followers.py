"""What uses HDFS, when the second NameNode has taken over."""

import pytest
from tests.scenarios.catalogue import Catalogue
from tests.scenarios.failover import roles
from tests.scenarios.people import Sites

PLATFORM = """
domain: followers.test
hosts:
  nn: {services: [namenode, journalnode], count: 2, volume: 4 GB}
  admin: {services: [kerberos, journalnode, datanode, keycloak, hdfs-gateway], volume: 8 GB, memory: 2.75 GB}
  apps: {services: [atlas, nifi, vault], volume: 8 GB, memory: 4 GB}
atlas: {version: 2.1.0}
nifi: {version: 2.3.0}
users:
  marta: {admin: true}
collections:
  weather: {write: project}
"""


@pytest.fixture(scope="module")
def lab(environment):
    with environment("followers", PLATFORM) as lab:
        lab.set("backup", {"repository": str(lab.folder.parent / "backups")})
        lab.dmsctl("apply")
        yield lab


@pytest.mark.parametrize(("leaving", "next_one"), [("nn-2", "nn-1"), ("nn-1", "nn-2")])
def test_gateway_transfers_catalogue_and_backup_follow(lab, leaving, next_one):
    lab.dmsctl("restart", "namenode", "--host", leaving)
    assert roles(lab)["active"] == next_one
    lab.hdfs(f"echo 12345 | hdfs dfs -put - /data/weather/after_{next_one[-1]}x.csv")
    Catalogue(Sites(lab), "marta").finds(f"{next_one[-1]}x", f"after_{next_one[-1]}x.csv")
    lab.dmsctl("verify")
    assert lab.json("backup")["stores"]["hdfs-files"] > 0


def test_every_service_of_a_host_restarts(lab):
    before = lab.pid("apps", "nifi")
    restarted = {unit for _, _, unit in lab.changes("restart", "--host", "apps")}
    assert restarted >= {"atlas", "nifi", "nginx", "vault"}
    assert lab.pid("apps", "nifi") != before
    lab.dmsctl("verify")
