"""What the years cost: the pause of a failover, and runs on a small and a large cluster."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from tests.scenarios.deployment import Deployment
from tests.scenarios.failover import LAB_HA, SteadyClient, lose, roles

from benchmarks.comparison import ROUNDS, Comparison, cost_of, medians, seconds_of, wait_for_quiet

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

    def with_hosts(count: int) -> float:
        lab.set("hosts/dn/count", count - 1)
        wait_for_quiet()
        return seconds_of(*lab.command("apply"))

    def no_change() -> tuple[float, float]:
        wait_for_quiet()
        apply = lab.command("apply")
        return medians({"apply": partial(seconds_of, *apply)})["apply"], cost_of(apply)[1]

    try:
        costs, one_more = {}, {}
        for count in (3, 10, 13, 30):
            with_hosts(count)
            if count != 13:
                costs[count] = no_change()
            if count in (3, 13):
                one_more[count] = with_hosts(count + 1)
        yield Comparison("One more DataNode, with 12", one_more[13], "with 2", one_more[3], 1.5)
        for (few, before), (many, after) in pairwise(costs.items()):
            measure, peer, factor = f"No change, {many} hosts", f"{few} hosts", round(many / few, 1)
            yield Comparison(measure, after[0], peer, before[0], factor)
            yield Comparison(f"{measure}: memory", after[1], peer, before[1], factor, " MB")
    finally:
        lab.dmsctl("destroy", "--yes")
