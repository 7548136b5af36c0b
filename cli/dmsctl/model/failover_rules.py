"""Which hosts HDFS needs to fail over."""

from collections.abc import Iterator

from dmsctl.model.problems import Finding, KeyPath
from dmsctl.model.topology import Host, Topology

_QUORUMS = (3, 5)
_ADVICE = "Failover takes two namenode hosts and three journalnode hosts."


def findings(topology: Topology) -> Iterator[Finding]:
    namenodes, journals = topology.running("namenode"), topology.running("journalnode")
    if len(namenodes) > (2 if journals else 1):
        yield _at(namenodes[-1]), f"{_where('namenode', namenodes)}, and {_where('journalnode', journals)}.", _ADVICE
    elif journals and len(namenodes) == 1:
        yield _at(journals[0]), f"journalnode is for failover, but {_where('namenode', namenodes)}.", _ADVICE
    if journals and len(journals) not in _QUORUMS:
        yield _at(journals[-1]), f"{_where('journalnode', journals)}.", "Put it on three, or on five."
    for host in topology.running("secondary-namenode") if len(namenodes) > 1 else ():
        message = "secondary-namenode cannot run beside two NameNodes."
        yield _at(host), message, "Take it out: the standby NameNode makes the checkpoints."


def _at(host: Host) -> KeyPath:
    return "hosts", host.key, "services"


def _where(service: str, hosts: list[Host]) -> str:
    if not hosts:
        return f"no host runs {service}"
    names = ", ".join(host.name for host in hosts[:5])
    return f"{service} is on {len(hosts)} hosts: {names}" if len(hosts) > 1 else f"{service} is only on {names}"
