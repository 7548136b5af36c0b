"""inventories/lab-ha as it is shipped. release/test_years.py has the other operations."""

import pytest
from tests.scenarios.failover import LAB_HA, SteadyClient, lose, roles


@pytest.fixture(scope="module")
def lab(environment):
    with environment("failover", LAB_HA) as lab:
        lab.set("backup", {"repository": str(lab.folder.parent / "backups")})
        lab.dmsctl("apply")
        yield lab


def test_client_gateway_and_backup_outlast_the_active_namenode(lab):
    client, before = SteadyClient(lab, "admin"), roles(lab)
    if before["active"] == "nn-1":  # so that the host which backs HDFS up is the one that stays
        lab.dmsctl("restart", "hdfs-failover", "--host", "nn-1")
    assert roles(lab) == {"active": "nn-2", "standby": "nn-1"}

    lose(lab, "nn-2")
    client.goes_on()
    listing = "curl -sSf --negotiate -u : https://hdfs-gateway.ha.test/webhdfs/v1/user?op=LISTSTATUS"
    assert '"ana"' in lab.hdfs(listing, "admin")
    assert {host for host, _ in lab.unhealthy()} <= {"nn-1", "nn-2"}

    lab.dmsctl("apply", "--verify")
    client.finish()
    assert roles(lab) == {"active": "nn-1", "standby": "nn-2"}
    assert lab.json("backup")["whole"]
