"""The gateway beside WebHDFS itself, and how soon a newcomer from the institution can use it."""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.scenarios.deployment import Deployment
from tests.scenarios.people import Sites, resolving_localhost
from tests.scenarios.university import CLIENT_SECRET, ENTITLED, University

from benchmarks.comparison import ROUNDS, Comparison, medians, wait_for_quiet

_PLATFORM = """
domain: gateway.test
hosts:
  nn: {services: [kerberos, namenode], volume: 2 GB}
  dn: {services: [datanode], volume: 12 GB, memory: 4 GB}
  door: {services: [keycloak, hdfs-gateway], volume: 2 GB, memory: 4 GB}
keycloak: {admin_from: 10.213.0.0/16}
users: {ana: }
"""
_SIZE = 1 << 30
_FILE = "/webhdfs/v1/user/ana/large?op=OPEN"


def compare(scratch: Path) -> Iterator[Comparison]:
    lab = Deployment(scratch / "bench", _PLATFORM)
    try:
        lab.dmsctl("apply")
        with resolving_localhost():
            yield from reading(lab, sites := Sites(lab))
            yield _first_sign_in(lab, sites)
    finally:
        lab.dmsctl("destroy", "--yes")


def reading(lab: Deployment, sites: Sites) -> Iterator[Comparison]:
    password = lab.secret("users/ana/password")
    lab.ssh("nn", f"kinit ana && head -c {_SIZE} /dev/urandom | hdfs dfs -put -f - large", stdin=password)
    lab.ssh("nn", "cat > /root/bearer", stdin=f"Authorization: Bearer {sites.token('ana', password)}")
    ways = {
        "gateway": "-H @/root/bearer https://hdfs-gateway.gateway.test",
        "direct": "--negotiate -u: -L https://nn.gateway.test:9871",
    }

    def seconds(way: str, figure: str, length: int) -> float:
        report = lab.ssh(
            "nn", f"curl -sSf -o /dev/null -w '%{{{figure}}} %{{size_download}}' {ways[way]}'{_FILE}&length={length}'"
        )
        if int(report.split()[1]) != length:
            raise RuntimeError(f"{way} sent {report.split()[1]} bytes")
        return float(report.split()[0])

    wait_for_quiet()
    took = medians({way: partial(seconds, way, "time_total", _SIZE) for way in ways})
    yield Comparison("Reading 1 GiB", took["gateway"], "WebHDFS", took["direct"], at_most=1.25)
    first = {way: 1000 * statistics.median(seconds(way, "time_starttransfer", 1000) for _ in range(25)) for way in ways}
    yield Comparison("Time to the first byte", first["gateway"], "WebHDFS", first["direct"], at_most=1, unit=" ms")


def _first_sign_in(lab: Deployment, sites: Sites) -> Comparison:
    university = University(sites, sites.keycloak)
    lab.dmsctl("secret set", "institution/client-secret", stdin=CLIENT_SECRET)
    lab.set("institution", {"issuer": university.issuer, "client_id": "dms", "entitled": ENTITLED})
    lab.dmsctl("apply")

    def until_home_is_read(name: str) -> float:
        scholar = university.enrol(name)
        wait_for_quiet()
        started = time.perf_counter()
        scholar.with_token().get(f"{sites.gateway}/user/{name}?op=LISTSTATUS").raise_for_status()
        return time.perf_counter() - started

    slowest = max(until_home_is_read(f"newcomer-{number}") for number in range(ROUNDS))
    return Comparison("First sign-in, until the home is read", slowest, "the limit", 5, at_most=1)
