"""One cluster through all that the years bring. The tests build on each other, and one client works through most."""

import pytest
from tests.scenarios.deployment import eventually
from tests.scenarios.failover import SteadyClient, lose, roles

PLAIN = """
provider: lab
domain: years.test
hosts:
  nn-1: {services: [namenode], volume: 5 GB}
  nn-2: {services: [secondary-namenode], volume: 5 GB}
  admin: {services: [kerberos], volume: 5 GB}
  dn: {services: [datanode], count: 2, volume: 4 GB}
hdfs: {replication: 2, version: 3.4.2}
"""
DAEMONS = ("hdfs-namenode", "hdfs-failover", "hdfs-journalnode", "zookeeper", "hdfs-datanode")


@pytest.fixture(scope="module")
def lab(environment):
    with environment("years", PLAIN) as lab:
        lab.set("backup", {"repository": str(lab.folder.parent / "backups")})
        lab.dmsctl("apply")
        lab.hdfs("seq 20000000 > /var/tmp/old && hdfs dfs -Ddfs.blocksize=4m -put /var/tmp/old /user/admin/old", "admin")
        yield lab


@pytest.fixture(scope="module")
def steady(lab):
    return SteadyClient(lab, "admin")


@pytest.fixture
def client(steady):
    yield steady
    steady.goes_on()


def old_file_is_whole(lab):
    return lab.hdfs("hdfs dfs -cat /user/admin/old | cmp - /var/tmp/old && echo same", "admin") == "same"


def pids(lab, hosts=("nn-1", "nn-2", "admin", "dn-1", "dn-2")):
    line = f"systemctl show --property=MainPID --value {' '.join(DAEMONS)}"
    found = ((host, zip(DAEMONS, lab.ssh(host, line).split(), strict=True)) for host in hosts)
    return {(host, unit): pid for host, units in found for unit, pid in units if pid != "0"}


def versions(lab):
    line = "pgrep -af org.apache | grep -v SteadyClient | grep -o 'hadoop-3[0-9.]*[0-9]' | sort -u"
    return {word for host in ("nn-1", "nn-2", "admin", "dn-1", "dn-2") for word in lab.ssh(host, line).split()}


def test_running_cluster_gains_failover_though_the_run_is_killed(lab):
    for host, services in (("nn-1", "namenode"), ("nn-2", "namenode"), ("admin", "kerberos")):
        lab.set(f"hosts/{host}/services", [services, "journalnode"])
    assert ("nn-1", "share", "namespace, to the JournalNodes") in lab.changes("plan")
    lab.killed_after("share namespace", "apply")
    lab.dmsctl("apply", "--verify")
    lab.dmsctl("prune", "--yes")
    assert roles(lab).keys() == {"active", "standby"}
    assert old_file_is_whole(lab)
    assert not lab.changes("plan")

    with lab.edited("hosts/admin/services", ["kerberos"]), lab.edited("hosts/j", {"services": ["journalnode"]}):
        assert "journalnode hosts cannot change" in lab.refusal("plan", code=2)


def test_rolling_restart(lab, client):
    before, active = pids(lab), roles(lab)["active"]
    plan = lab.json("restart", "--plan")
    assert (plan["changes"][-1]["host"], pids(lab)) == (active, before)
    assert [sentence.split()[2] for sentence in plan["interruptions"]] == ["kerberos"]
    assert lab.json("restart") == plan
    assert not pids(lab).items() & before.items()
    assert not lab.unhealthy()


def test_lost_host_of_the_active_namenode(lab, client):
    before = roles(lab)
    lose(lab, before["active"])
    client.goes_on()
    assert roles(lab) == {"active": before["standby"]}
    assert "does not answer" in lab.refusal("restart", "namenode")
    lab.dmsctl("apply")
    assert not lab.unhealthy()


def test_rotations(lab, client):
    serial = "openssl s_client -connect nn-1.years.test:9871 </dev/null 2>/dev/null | openssl x509 -noout -serial"
    before, processes = lab.ssh("admin", serial), pids(lab)
    assert not lab.json("rotate", "keytabs")["interruptions"]
    assert pids(lab) == processes
    assert not lab.json("rotate", "certificates")["interruptions"]
    assert lab.ssh("admin", serial) != before


def test_upgrade_rolls_goes_back_and_is_finalized_when_asked(lab, client):
    lab.set("hdfs/version", "3.4.3")
    assert "Run dmsctl upgrade" in lab.refusal("apply", code=2)
    assert lab.json("upgrade", "--plan")["versions"] == [{"component": "hadoop", "from": "3.4.2", "to": "3.4.3"}]
    assert versions(lab) == {"hadoop-3.4.2"}

    lab.killed_after("restart hdfs-namenode", "upgrade")
    done = lab.json("upgrade")
    assert [backup["id"] for backup in lab.json("backup", "--list")["backups"]] == [done["backup"]]
    assert "dmsctl upgrade --back" in done["way_back"][0]
    assert versions(lab) == {"hadoop-3.4.3"}
    assert "not finalized" in lab.dmsctl("status").stdout

    with lab.edited("hdfs/version", "3.4.2"):
        assert "may not read its data" in lab.refusal("upgrade", code=2)
        lab.dmsctl("upgrade", "--back", "--no-backup")
        assert versions(lab) == {"hadoop-3.4.2"}
    lab.dmsctl("upgrade", "--no-backup")
    assert "nobody to answer" in lab.refusal("upgrade", "--finalize", code=2)
    assert lab.changes("upgrade", "--finalize", "--yes")
    assert "not finalized" not in lab.dmsctl("status").stdout
    with lab.edited("hdfs/version", "3.4.2"):
        assert "is finalized" in lab.refusal("upgrade", "--back", code=2)


def test_datanode_is_added_and_gets_its_share(lab, client):
    before = pids(lab)
    lab.set("hosts/dn/count", 3)
    lab.dmsctl("apply")
    assert pids(lab) == before
    assert lab.json("balance", "--threshold=1", "--plan")["changes"]
    disks = lab.json("balance", "--threshold=1")["disks"]
    assert [disk["host"] for disk in disks if abs(disk["off_average"]) < 1.2] == ["dn-1", "dn-2", "dn-3"]


def test_datanode_is_drained_and_retired(lab, client):
    before = pids(lab)
    lab.set("hosts/dn/count", 2)
    assert "blocks to hand over" in lab.dmsctl("apply").stderr
    lab.dmsctl("prune", "--yes")
    assert pids(lab) == before
    assert not lab.unhealthy()


def test_hosts_reboot_in_turn(lab, client):
    boots = lambda: {lab.ssh(host, "cat /proc/sys/kernel/random/boot_id") for host in ("nn-1", "nn-2", "dn-1")}  # noqa: E731
    before = boots()
    lab.dmsctl("restart", "--reboot", "--host=nn-1", "--host=nn-2", "--host=dn-1")
    assert not boots() & before
    assert not lab.unhealthy()


def test_client_has_lost_no_byte(lab, steady):
    steady.finish()
    assert old_file_is_whole(lab)
    assert "Status: HEALTHY" in lab.hdfs("hdfs fsck /", "admin")


def test_bad_setting_stops_at_the_first_daemon(lab):
    before = pids(lab)
    with lab.tuned(hdfs_java_options=["-XX:+NoSuchOption"]):
        assert "NoSuchOption" in lab.refusal("apply")
    assert len(before.items() - pids(lab).items()) == 1
    assert old_file_is_whole(lab)
    lab.dmsctl("apply")
    assert not lab.unhealthy()


def test_datanode_is_not_drained_into_full_disks(lab):
    lab.set("hosts/dn/count", 3)
    lab.dmsctl("apply")
    lab.hdfs("hdfs dfs -Ddfs.replication=1 -Ddfs.blocksize=4m -put /opt/dms/java-17*/lib/modules .", "dn-3")
    for host in ("dn-1", "dn-2"):
        lab.ssh(host, "fallocate -l $(($(df --output=avail -B1 /srv/dms | tail -1) - 5000000)) /srv/dms/filler")
    with lab.edited("hosts/dn/count", 2):
        eventually(lambda: lab.dmsctl("plan", expect=None).returncode)
        assert "nothing was drained" in lab.refusal("apply")
    for host in ("dn-1", "dn-2"):
        lab.ssh(host, "rm /srv/dms/filler")


def test_host_that_has_lost_its_data_gets_it_from_the_others(lab):
    lab.ssh("nn-1", f"systemctl stop {' '.join(DAEMONS[:4])} && cd /srv/dms && rm -r namenode journalnode zookeeper")
    lab.dmsctl("apply")
    lab.dmsctl("restart", "namenode", "--host=nn-2")
    assert roles(lab) == {"active": "nn-1", "standby": "nn-2"}
    assert old_file_is_whole(lab)
    assert not lab.unhealthy()


def test_racks_follow_zones(lab):
    lab.set("hosts/dn/availability_zones", ["north", "south hall"])
    lab.dmsctl("apply")
    racks = lab.hdfs("hdfs dfsadmin -printTopology", "admin")
    assert {line for line in racks.splitlines() if line.startswith("Rack")} == {"Rack: /north", "Rack: /south%20hall"}


def test_backup_is_restored_from_nothing(lab):
    lab.hdfs("hdfs dfs -rm -r -skipTrash '/user/admin/steady-*'", "admin")
    checksum = lab.ssh("admin", "sha256sum < /var/tmp/old")
    lab.dmsctl("backup")
    lab.dmsctl("destroy", "--yes")
    lab.dmsctl("restore")
    assert lab.hdfs("hdfs dfs -cat /user/admin/old | sha256sum", "admin") == checksum
    assert roles(lab).keys() == {"active", "standby"}
