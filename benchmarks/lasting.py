"""What the years cost: the pause of a failover, and one more DataNode in a small and a large cluster."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.scenarios.deployment import Deployment
from tests.scenarios.failover import LAB_HA, SteadyClient, lose, roles

from benchmarks.comparison import ROUNDS, Comparison, medians, seconds_of, wait_for_quiet

_CLUSTER = """
provider: lab
domain: growth.test
hosts:
  nn: {services: [kerberos, namenode], volume: 2 GB}
  dn: {services: [datanode], count: 2, volume: 2 GB}
hdfs: {replication: 2}
"""


def failover(scratch: Path) -> Iterator[Comparison]:
    lab = Deployment(scratch / "bench", LAB_HA)
    try:
        lab.dmsctl("apply")
        wait_for_quiet()
        ping = partial(seconds_of, "ansible", "-i", lab.folder, "all", "-m", "ping")
        took = medians({"ping": ping, "status": partial(seconds_of, *lab.command("status"))})
        yield Comparison("`dmsctl status`", took["status"], "`ansible all -m ping`", took["ping"], 3)

        client, pauses = SteadyClient(lab, "admin"), []
        for _ in range(ROUNDS):
            lab.dmsctl("apply")  # which starts the lost host
            with client.pause() as longest:
                lose(lab, roles(lab)["active"])
            pauses += longest
        client.finish()
        yield Comparison("Longest wait of a writer", max(pauses), "the limit", 15, 1)
    finally:
        lab.dmsctl("destroy", "--yes")


def growth(scratch: Path) -> Iterator[Comparison]:
    lab = Deployment(scratch / "bench", _CLUSTER)

    def one_more(count: int) -> float:
        lab.set("hosts/dn/count", count)
        lab.dmsctl("apply")
        lab.set("hosts/dn/count", count + 1)
        wait_for_quiet()
        return seconds_of(*lab.command("apply"))

    try:
        small = one_more(2)
        yield Comparison("One more DataNode, with 12", one_more(12), "with 2", small, 1.5)
    finally:
        lab.dmsctl("destroy", "--yes")
