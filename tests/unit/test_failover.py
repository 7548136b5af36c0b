import pytest

from dmsctl import marks
from dmsctl.errors import BadInput
from dmsctl.interruptions import interrupted, weakened
from dmsctl.inventory import Inventory
from dmsctl.model.problems import InvalidFile

ALONE = "domain: a.test\nhosts:\n  one: {services: [kerberos, namenode]}\n  dn: {services: [datanode], count: 2}\n"
PAIR = ALONE.replace("namenode", "namenode, journalnode") + (
    "  two: {services: [namenode, journalnode]}\n  three: {services: [journalnode]}\n"
)
RESTARTS = [
    {"host": host, "resource": unit, "action": "restart"}
    for host, unit in (("one", "hdfs-namenode"), ("dn-1", "hdfs-datanode"))
]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAIR.replace("[journalnode]", "[]"), "Put it on three, or on five"),
        (PAIR.replace("[namenode, journalnode]", "[journalnode]"), "namenode is only on one"),
        (PAIR.replace("[journalnode]", "[journalnode, namenode]"), "namenode is on 3 hosts"),
        (PAIR.replace("[journalnode]", "[journalnode, secondary-namenode]"), "the standby NameNode makes"),
    ],
)
def test_mistake_is_named(write, text, message):
    with pytest.raises(InvalidFile) as invalid:
        write(text).topology  # noqa: B018
    assert any(message in f"{problem.message} {problem.advice}" for problem in invalid.value.problems)


def test_restart_is_noticed_where_nothing_stands_in(write):
    noticed = lambda text: [line.split()[2] for line in interrupted(write(text).topology, RESTARTS)]  # noqa: E731
    assert noticed(ALONE + "hdfs: {replication: 1}") == ["namenode", "datanode"]
    assert noticed(PAIR) == []
    broken = [{"host": "two", "unit": "hdfs-namenode", "healthy": False}]
    assert "hdfs-namenode on two is not healthy" in weakened(RESTARTS, broken)[0]


def test_failover_is_gained_and_then_keeps_its_hosts(write):
    def change(before, after):
        marks.refuse_other_failover({"one": {"members": Inventory(write(before)).members}}, Inventory(write(after)).members)

    change(ALONE, PAIR)
    for after in (ALONE, PAIR.replace("three", "four"), PAIR.replace("two", "four")):
        with pytest.raises(BadInput, match="cannot change"):
            change(PAIR, after)
    with pytest.raises(BadInput, match="List it before two"):
        change(ALONE, PAIR.replace("two:", "TWO:").replace("one:", "two:").replace("TWO:", "one:"))
