import pytest
from tests.scenarios.deployment import eventually

NAME = "/srv/dms/namenode/name"


@pytest.fixture(scope="module", autouse=True)
def blocks(lab):
    lab.hdfs("seq 100000 > /tmp/numbers && hdfs dfs -put /tmp/numbers /tmp/numbers")


def test_empty_namenode_is_not_formatted_while_datanodes_hold_blocks(lab):
    lab.ssh("nn-1", f"systemctl stop hdfs-namenode && mv {NAME} /srv/dms/kept")
    try:
        message = lab.refusal("apply", "--limit", "nn-1")
        assert "dn-1, dn-2" in message
        assert "restore" in message
        lab.ssh("nn-1", f"test ! -e {NAME}")
    finally:
        lab.ssh("nn-1", f"mv -T /srv/dms/kept {NAME}")
    lab.dmsctl("apply", "--tags", "hdfs")
    assert lab.hdfs("hdfs dfs -cat /tmp/numbers | tail -1") == "100000"


def test_lasting_safe_mode_shows_the_missing_blocks_and_is_not_forced_off(lab):
    lab.hdfs("for n in 1 2 3; do cp /tmp/numbers /tmp/copy-$n; done; hdfs dfs -put /tmp/copy-? /tmp")
    for host in ("dn-1", "dn-2"):
        lab.ssh(host, "systemctl stop hdfs-datanode")
    lab.ssh("nn-1", "systemctl restart hdfs-namenode")
    with lab.tuned(hdfs_cluster_timeout=2):
        assert "The reported blocks 0 needs additional" in lab.refusal("apply", "--limit", "nn-1", "--tags", "hdfs")
    assert lab.hdfs("hdfs dfsadmin -safemode get") == "Safe mode is ON"
    lab.dmsctl("apply", "--tags", "hdfs")


@pytest.mark.release
def test_datanode_that_the_namenode_cannot_resolve_is_named(lab):
    lab.ssh("nn-1", "sed -i /dn-2/d /etc/hosts && systemctl restart hdfs-namenode")
    with lab.tuned(hdfs_cluster_timeout=20):
        assert "does not hear from dn-2.lab.test" in lab.refusal("apply", "--limit", "nn-1", "--tags", "hdfs")
    assert "dn-2.lab.test" in lab.unhealthy()["nn-1", "hdfs-namenode"]
    lab.dmsctl("apply")


def test_kerberos_needs_no_reverse_dns(lab):
    # The first line for an address is its reverse name, and this one leads nowhere.
    lab.ssh("ckan", 'cp /etc/hosts /tmp/hosts; awk \'/^10/ {print $1, "vm" NR ".invalid"}\' /tmp/hosts > /etc/hosts')
    lab.ssh("ckan", "cat /tmp/hosts >> /etc/hosts")
    try:
        assert lab.ssh("ckan", "getent hosts 10.213.0.12").endswith(".invalid")
        url = "https://nn-1.lab.test:9871/webhdfs/v1/tmp/numbers?op=OPEN"
        line = f"hdfs dfs -cat /tmp/numbers | tail -1; curl -sSfL --negotiate -u : {url} | tail -1"
        assert lab.hdfs(line, host="ckan").split() == ["100000", "100000"]
    finally:
        lab.ssh("ckan", "cp /tmp/hosts /etc/hosts")


def test_key_that_someone_exported_again_is_put_back(lab):
    lab.ssh("nn-1", "kadmin.local ktadd -k /tmp/stray.keytab hdfs/dn-1.lab.test")
    assert lab.apply_as_planned("--tags", "kerberos") == {("nn-1", "update", "principal hdfs/dn-1.lab.test")}
    lab.ssh("dn-1", "kinit -k -t /etc/hadoop/hdfs.keytab hdfs/dn-1.lab.test")


def test_password_changed_with_kpasswd_is_not_reset(lab):
    first = lab.secret("kerberos/admin-password")
    lab.ssh("dn-1", "kpasswd admin", stdin=f"{first}\nchosen by me\nchosen by me\n")
    assert lab.changes("apply", "--tags", "kerberos") == set()
    lab.ssh("dn-1", "kpasswd admin", stdin=f"chosen by me\n{first}\n{first}\n")


@pytest.mark.release
def test_datanode_joins_with_no_other_key_changed_and_leaves_with_no_block_lost(lab):
    lab.set("hosts/dn/count", 3)
    changes = lab.changes("apply")
    assert {action for host, action, _ in changes if host != "dn-3"} == {"create", "update", "reload"}
    assert [change for change in changes if "keytab" in change[2]] == [("dn-3", "create", "/etc/hadoop/hdfs.keytab")]
    for host in ("nn-1", "nn-2", "dn-1", "dn-2", "dn-3"):
        keys = lab.ssh(host, f"kinit -kt /etc/hadoop/hdfs.keytab hdfs/{host}.lab.test && kvno HTTP/{host}.lab.test")
        assert keys.endswith("kvno = 1")

    lab.hdfs("echo only copy | hdfs dfs -D dfs.replication=1 -put - /tmp/on-dn-3", host="dn-3")
    lab.ssh("dn-3", "grep -r 'only copy' /srv/dms/datanode")
    lab.set("hosts/dn/count", 2)
    assert "dmsctl prune" in lab.dmsctl("apply").stderr
    assert lab.hdfs("hdfs dfs -cat /tmp/on-dn-3") == "only copy"

    assert "dn-3: this host's HDFS blocks" in lab.refusal("prune", code=2)
    assert ("dn-3", "delete", "lab host") in lab.changes("prune", "--yes")
    assert lab.hdfs("hdfs dfs -cat /tmp/on-dn-3") == "only copy"
    assert "dn-3" not in lab.ssh("nn-1", "kadmin.local list_principals")
    after = lab.dmsctl("apply")
    assert "No changes" in after.stdout
    assert "prune" not in after.stderr
    assert lab.hdfs("hdfs dfsadmin -refreshNodes >&2; hdfs dfsadmin -report | grep -c 'Status : Decommissioned'") == "1"


def test_datanode_whose_blocks_have_nowhere_to_go_stays_and_is_readmitted(lab):
    with lab.edited("hosts/dn/count", 1), lab.tuned(hdfs_drain_timeout=1):
        lab.set("hdfs/replication", 1)  # the files that exist still ask for two copies
        assert "nothing was removed" in lab.refusal("prune", "--yes")
    assert "takes no writes" in lab.unhealthy()["nn-1", "hdfs-namenode"]
    assert lab.changes("apply", "--limit", "nn-1", "--tags", "hdfs") == {("nn-1", "readmit", "DataNode dn-2.lab.test")}


@pytest.mark.release
def test_secondary_namenode_makes_checkpoints_and_is_pruned_alone(lab):
    with lab.edited("hdfs/settings", {"dfs.namenode.checkpoint.txns": 1, "dfs.namenode.checkpoint.check.period": 1}):
        lab.ssh("nn-1", "touch /tmp/before")
        assert ("nn-2", "restart", "hdfs-secondary-namenode") in lab.apply_as_planned(
            "--limit", "nn-*", "--tags", "hdfs"
        )
        eventually(lambda: lab.ssh("nn-1", f"find {NAME} -name 'fsimage_*.md5' -newer /tmp/before"))

    with lab.edited("hosts/nn-2/services", []):
        assert "the HDFS checkpoints" in lab.dmsctl("prune", "--yes").stderr
        assert lab.ssh("nn-2", "ls /srv/dms; pgrep java; ls /etc/hadoop/*.keytab", expect=None) == ""
        assert lab.hdfs("hdfs dfs -ls -C /tmp/numbers", host="nn-2") == "/tmp/numbers"
    assert ("nn-2", "start", "hdfs-secondary-namenode") in lab.changes("apply")
