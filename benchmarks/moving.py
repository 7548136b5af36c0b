"""Transfers between HDFS and a cluster, beside the reference's design and sftp alone."""

import shlex
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from tests.scenarios.deployment import Deployment
from tests.scenarios.nifi_release import nifi_section
from tests.scenarios.people import Sites, resolving_localhost
from tests.scenarios.researchers import Researcher

from benchmarks import stock_flow
from benchmarks.comparison import Comparison, wait_for_quiet

_PLATFORM = """
domain: bench.test
hosts:
  data: {services: [kerberos, namenode, datanode, keycloak], volume: 30 GB, memory: 6 GB}
  nifi: {services: [nifi, vault], volume: 30 GB, memory: 4 GB}
  hpc: {}
users: {ana: {admin: true}}
hpc:
  near: {host: hpc.bench.test}
  far: {host: hpc.bench.test, port: 2230}
"""
_PORTS = {"near": 22, "far": 2230}
_INPUTS = {"large": (1, 2 << 30, "One 2 GiB file"), "small": (2000, 16 << 10, "2,000 files of 16 KiB")}
_STOCK_TARGETS = {("far", "large"): 1 / 2, ("far", "small"): 1 / 4}
_IN_HDFS, _ON_DISK = "/tmp/bench", "/srv/dms/bench"
_PEAK_MEMORY = "for p in $(pgrep -u transfers python); do grep VmHWM /proc/$p/status; done | sort -nk2 | tail -1"


@dataclass(frozen=True)
class Case:
    link: str
    input: str
    upward: bool

    def __str__(self) -> str:
        delay = "30 ms" if self.link == "far" else "no delay"
        return f"{_INPUTS[self.input][2]} {'to' if self.upward else 'from'} the cluster, {delay}"


class Bench:
    def __init__(self, lab: Deployment, ana: Researcher) -> None:
        self._lab, self._ana, self._home = lab, ana, f"/home/{ana.account}"

    def set_up(self) -> None:
        lab, ana = self._lab, self._ana
        ana.join_cluster("near").store_key("far")
        link = Path(__file__).with_name("delayed_link.py").read_text()
        lab.ssh("hpc", f"cat > /root/link.py; systemd-run python3 /root/link.py {_PORTS['far']} 0.03", stdin=link)
        lab.ssh("nifi", f"mkdir {_ON_DISK}; umask 077; cat > {_ON_DISK}/key", stdin=ana.key.read_text())
        self._hdfs(f"-mkdir {_IN_HDFS} && hdfs dfs -setfacl -m user:nifi:rwx,default:user:nifi:rwx {_IN_HDFS}")
        for name, (files, size, _) in _INPUTS.items():
            ana.on_cluster(f"mkdir {name}; head -c {files * size} /dev/urandom | split -a4 -b{size} - {name}/")
            ana.copy(f"hpc:near/~/{name}", f"hdfs:{_IN_HDFS}/{name}")
            self._sftp("near", f"get -r {name} {_ON_DISK}/{name}")

    def _hdfs(self, line: str) -> None:
        self._lab.ssh("data", f"kinit ana >/dev/null && hdfs dfs {line}", stdin=self._ana.sites.person("ana").password)

    def _sftp(self, link: str, command: str) -> float:
        options = f"-qb - -P {_PORTS[link]} -i {_ON_DISK}/key -o StrictHostKeyChecking=accept-new"
        line = f"TIMEFORMAT=%R; {{ time sftp {options} {self._ana.account}@hpc.bench.test >/dev/null; }} 2>&1"
        return float(self._lab.ssh("nifi", f"bash -c {shlex.quote(line)}", stdin=command).split()[-1])

    def seconds(self, contestant: str, case: Case) -> float:
        out = f"out-{uuid.uuid4().hex}"
        here, there = (case.input, out) if case.upward else (out, case.input)
        places = [f"hdfs:{_IN_HDFS}/{here}", f"hpc:{case.link if contestant == 'ours' else ''}{self._home}/{there}"]
        source, target = places if case.upward else reversed(places)
        wait_for_quiet()
        if contestant == "sftp":
            command = f"put -r {_ON_DISK}/{here} {out}" if case.upward else f"get -r {there} {_ON_DISK}/{out}"
            taken = self._sftp(case.link, command)
        elif contestant == "stock":
            cluster = stock_flow.Cluster(
                "hpc.bench.test", self._ana.account, self._ana.key.read_text(), _PORTS[case.link]
            )
            taken = stock_flow.seconds_to_copy(self._lab, cluster, source, target, _INPUTS[case.input][0], "ana")
        else:
            started = time.perf_counter()
            assert self._ana.copy(source, target)["copied"] == _INPUTS[case.input][0]
            taken = time.perf_counter() - started
        if case.input == "large":
            self._remove(out, contestant, case)
        return taken

    def _remove(self, out: str, contestant: str, case: Case) -> None:
        if case.upward:
            self._ana.on_cluster(f"rm -r {out}")
        elif contestant == "sftp":
            self._lab.ssh("nifi", f"rm -r {_ON_DISK}/{out}")
        else:
            self._hdfs(f"-rm -r -skipTrash {_IN_HDFS}/{out}")

    def megabytes(self, size: str) -> float:
        """Return the peak of the largest process of the service, with a file of this size."""
        self._ana.on_cluster(f"mkdir {size}; head -c {size} large/* > {size}/file")
        client, peak = self._ana.start("copy", f"hpc:far/~/{size}", f"hdfs:{_IN_HDFS}/{size}", "--wait"), 0
        while client.poll() is None:
            peak = max(peak, int(self._lab.ssh("nifi", f"({_PEAK_MEMORY}) 2>/dev/null").split()[1]))
        return peak / 1024

    def compare(self) -> Iterator[Comparison]:
        cases = [Case(*case) for case in product(_PORTS, _INPUTS, (True, False))]
        # Their peers take minutes, which they spend waiting: for the link, or for HDFS to close each file.
        waiting = [case for case in cases if case.input == "small" and (case.link == "far" or not case.upward)]
        self.seconds("stock", Case("near", "small", upward=True))  # NiFi loads Hadoop's classes, and warms up
        for case in cases[:4]:
            self.seconds("ours", case)
        ours = {case: self.seconds("ours", case) for case in cases}
        for case in (case for case in cases if case not in waiting):
            yield from self._rows(case, ours[case], {name: self.seconds(name, case) for name in _peers(case)})
        yield Comparison("Memory, 2 GiB", self.megabytes("2G"), "256 MiB", self.megabytes("256M"), 1.25, " MB")
        with ThreadPoolExecutor(2 * len(waiting)) as pool:
            peers = {case: {name: pool.submit(self.seconds, name, case) for name in _peers(case)} for case in waiting}
        for case in waiting:
            yield from self._rows(case, ours[case], {name: run.result() for name, run in peers[case].items()})

    def _rows(self, case: Case, ours: float, peers: dict[str, float]) -> Iterator[Comparison]:
        yield Comparison(str(case), ours, "stock NiFi", peers["stock"], _STOCK_TARGETS.get((case.link, case.input), 1))
        if "sftp" in peers:
            yield Comparison(str(case), ours, "`sftp` alone", peers["sftp"], 1)


def _peers(case: Case) -> tuple[str, ...]:
    return ("stock", "sftp") if case.link == "far" else ("stock",)


def compare(scratch: Path) -> Iterator[Comparison]:
    lab = Deployment(scratch / "bench", _PLATFORM)
    lab.set("nifi", nifi_section())
    (lab.folder / "host_vars").mkdir()
    (lab.folder / "host_vars/hpc.yml").write_text(f"host_extra_ports: [{_PORTS['far']}/tcp]")
    try:
        lab.dmsctl("apply")
        with resolving_localhost():
            bench = Bench(lab, Researcher(Sites(lab), "ana", scratch).sign_in())
            bench.set_up()
            yield from bench.compare()
    finally:
        lab.dmsctl("destroy", "--yes")
