"""ssh and logs."""

import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from typing import NoReturn

from dmsctl.access import access_to
from dmsctl.enter import become
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.model.problems import suggest
from dmsctl.model.topology import Topology
from dmsctl.services import TABLE

_AT_ONCE = 8  # a jump host's sshd drops some when more than ten are logging in


def ssh(environment: Environment, host: str, command: list[str]) -> NoReturn:
    require_host(environment, host)
    line = command[0] if len(command) == 1 else shlex.join(command)
    flags = ["-t"] if sys.stdin.isatty() and sys.stdout.isatty() else []
    become(access_to(environment).root_command(host, line or None, *flags))


def units_by_name(topology: Topology) -> dict[str | None, dict[str, list[str]]]:
    """Return each host's units of every service, part or role, in the order in which they start."""
    units: dict[str | None, dict[str, list[str]]] = {None: {}}
    for host in topology.hosts.values():
        for part in host.parts:
            role = [] if TABLE[part].role in TABLE else [TABLE[part].role]
            for unit in TABLE[part].units:
                for name in {part, unit, *role, *([] if part == "host" else [None])}:
                    units.setdefault(name, {}).setdefault(host.name, []).append(unit)
    return units


def units_named(environment: Environment, service: str | None, only_hosts: list[str]) -> dict[str, list[str]]:
    units = units_by_name(environment.topology)
    if service not in units:
        names = sorted(filter(None, units))
        raise BadInput(f"This environment has no service {service}.\n  {suggest(service or '', names)}")
    for host_name in only_hosts:
        if host_name not in units[service]:
            raise BadInput(
                f"{service or 'A service'} does not run on {host_name}.\n  {suggest(host_name, units[service])}"
            )
    return {name: found for name, found in units[service].items() if name in only_hosts or not only_hosts}


def logs(environment: Environment, service: str, only_host: str | None, lines: int, follow: bool) -> int:
    hosts, access = units_named(environment, service, [only_host] if only_host else []), access_to(environment)

    def start(host: str) -> subprocess.Popen[bytes]:
        command = ["journalctl", "--quiet", "--output=short-iso", f"--lines={lines}", *["--follow"] * follow]
        command += (f"--unit={unit}" for unit in hosts[host])
        ssh = access.root_command(host, shlex.join(command))
        return subprocess.Popen(ssh, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)

    def print_log(journal: subprocess.Popen[bytes]) -> int:
        with journal:
            for line in journal.stdout or ():  # whole lines, so that hosts do not garble each other's
                sys.stdout.buffer.write(line)
                sys.stdout.flush()
        return journal.returncode

    if follow:
        with ThreadPoolExecutor(len(hosts)) as pool:
            return int(any(list(pool.map(print_log, map(start, hosts)))))
    batches = (list(map(start, batch)) for batch in batched(hosts, _AT_ONCE, strict=False))
    return int(any([print_log(journal) for batch in batches for journal in batch]))  # noqa: C419 (all are printed)


def require_host(environment: Environment, host: str) -> None:
    if host not in environment.topology.hosts:
        raise BadInput(f"This environment has no host {host}.\n  {suggest(host, environment.topology.hosts)}")
