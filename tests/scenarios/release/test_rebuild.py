"""HDFS after each kind of loss."""

import pytest
from tests.scenarios.deployment import eventually

HDFS = """
domain: lab.test
hosts:
  nn-1: {services: [namenode], volume: 2 GB}
  nn-2: {services: [secondary-namenode, kerberos]}
  dn: {services: [datanode], count: 2, volume: 4 GB}
hdfs:
  settings: {dfs.namenode.checkpoint.txns: 1, dfs.namenode.checkpoint.check.period: 2}
"""


@pytest.fixture(scope="module")
def lab(environment, tmp_path_factory):
    with environment("rebuilt", HDFS) as lab:
        lab.set("backup", {"repository": str(tmp_path_factory.mktemp("safe"))})
        lab.dmsctl("apply")
        lab.hdfs("echo saved | hdfs dfs -put - saved")
        lab.dmsctl("backup")
        yield lab


def test_lost_namespace_comes_from_a_checkpoint_that_is_newer_than_the_backup(lab):
    lab.hdfs("echo doomed | hdfs dfs -put - /tmp/doomed && echo kept | hdfs dfs -put - /tmp/checkpointed")
    images = "/srv/dms/secondary-namenode/checkpoint/current/fsimage_*"
    eventually(lambda: lab.ssh("nn-2", f"grep -laP 'checkpointed(?!._COPYING_)' {images}", expect=None))
    lab.ssh("nn-2", "sleep 3; systemctl stop hdfs-secondary-namenode")
    lab.hdfs("echo too-new | hdfs dfs -put - /tmp/too-new && hdfs dfs -rm -skipTrash /tmp/doomed")
    for host in ("dn-1", "dn-2"):
        eventually(lambda: not lab.ssh(host, "grep -rlx doomed /srv/dms/datanode", expect=None))  # noqa: B023
    lab.ssh("nn-1", "systemctl stop hdfs-namenode && rm -r /srv/dms/namenode")
    assert "dmsctl rebuild nn-1" in lab.refusal("apply", "--limit", "nn-1")

    report = lab.json("rebuild", "nn-1", "--yes")
    assert (report["namespace"]["checkpoint"], report["missing"]["broken_files"]) == ("nn-2", ["/tmp/doomed"])
    assert lab.hdfs("hdfs dfs -cat saved /tmp/checkpointed").split() == ["saved", "kept"]
    assert "/kept-" in (only := lab.ssh("dn-1", "grep -rlx too-new /srv/dms/datanode"))
    assert len(only.splitlines()) == 1
    lab.hdfs("hdfs fsck / -delete; true")
    assert lab.unhealthy() == {}


def test_lost_blocks_are_named_and_come_back_from_the_backup(lab):
    for host in ("dn-1", "dn-2"):
        lab.ssh(host, "systemctl stop hdfs-datanode && rm -r /srv/dms/datanode")
    lab.ssh("nn-1", "systemctl restart hdfs-namenode")  # into a safe mode that waits for them
    report = lab.json("restore", "--service", "hdfs", "--yes")
    assert report["missing"]["broken_files"] == ["/tmp/checkpointed"]
    assert lab.hdfs("hdfs dfs -cat saved") == "saved"


def test_host_with_no_volume_is_replaced_only_when_told_and_gets_its_data_from_the_backup(lab):
    lab.ssh("nn-2", "kadmin.local add_principal -randkey robot && touch /root/old")
    lab.dmsctl("backup")
    assert "all changes to every Kerberos principal" in lab.refusal("rebuild", "nn-2", code=2)
    assert lab.ssh("nn-2", "ls /root") == "old"
    assert lab.json("rebuild", "nn-2", "--yes")["restored"] == ["kerberos"]
    assert lab.ssh("nn-2", "ls /root; kadmin.local list_principals 'robot*'") == "robot@LAB.TEST"
