"""Whether a unit does its work. The service table names a probe for each; `apply` and `status` share them."""

from __future__ import annotations

import json
import socket
import ssl
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from . import hdfs_health, systemd
from .atlas import Atlas
from .clients import AUTHORITY, curl, ticket
from .hdfs import Daemon
from .nifi import Nifi
from .process import FAILURES, Patience, Refusal, run

_NOT_ARGUMENTS = ("kind", "advisory", "alert", "costly")
_CRASHES = 3  # more than a start that only came before its neighbours'
_STALE = 300  # seconds
_BLIP = 30  # seconds, in which a restart of the other side is over


class _Degraded(Refusal):
    """The unit works, but what runs inside it does not. `status` says so, and a later task of `apply` mends it."""


def _acme(link: str) -> None:
    if Path(link).readlink().is_absolute():
        raise Refusal("ACME has not issued a certificate yet. Is the DNS record there, and port 80 open?")


def _atlas(settings: str) -> None:
    Atlas(**json.loads(Path(settings).read_bytes())["atlas"], timeout=20).prove()


def _problems(problems: str) -> None:
    failing = {file.name: json.loads(file.read_bytes()) for file in sorted(Path(problems).glob("*"))}
    if lasting := [
        f"{name}: {found['cause']}" for name, found in failing.items() if found["since"] < time.time() - _BLIP
    ]:
        raise Refusal(" ".join(lasting))


def _fresh(path: str) -> None:
    """A program that has just started has written nothing yet."""
    written = (file if (file := Path(path)).exists() else file.parent).stat().st_mtime
    if (age := time.time() - written) > _STALE:
        raise Refusal(f"It has reported nothing for {age / 60:.0f} minutes.")


def _firewall() -> None:
    if "policy drop" not in run("nft", "list", "chain", "inet", "dms", "input", check=False).stdout:
        raise Refusal("The firewall's rules are not loaded.")


def _names(name: str, address: str) -> None:
    if (found := socket.gethostbyname(name)) != address:
        raise Refusal(f"{name} resolves to {found}, not {address}.")


def _http_socket(path: str, url: str) -> None:
    curl(url, "--unix-socket", path)


def _tcp(host: str, port: str) -> None:
    socket.create_connection((host, int(port)), timeout=5).close()


def _tls(url: str) -> None:
    """For a server that answers nobody on this host."""
    address, tls = urlsplit(url), ssl.create_default_context(cafile=AUTHORITY)
    with socket.create_connection((address.hostname, address.port or 443), timeout=5) as connection:
        tls.wrap_socket(connection, server_hostname=address.hostname).close()


def _unix(path: str) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)


def _ldap(url: str) -> None:
    run("ldapwhoami", "-x", "-H", url, env={"LDAPTLS_CACERT": "/etc/ssl/certs/ca-certificates.crt"}, timeout=20)


def _webhdfs(**daemon: str) -> None:
    Daemon(**daemon).ask("/webhdfs/v1/?op=GETFILESTATUS")


def _kinit(principal: str, keytab: str) -> None:
    with ticket(principal, keytab):
        pass


def _postgresql() -> None:
    run("psql", "--no-psqlrc", "--command=SELECT 1", user="postgres", timeout=20)


def _redis(socket: str) -> None:
    if (answer := run("redis-cli", "-s", socket, "ping", timeout=20).stdout.strip()) != "PONG":
        raise Refusal(f"Redis answers: {answer}")


def _ckan(socket: str) -> None:
    curl("http://localhost/api/3/action/package_search?rows=0", "--unix-socket", socket)


def _ckan_worker(socket: str) -> None:
    if not run("redis-cli", "-s", socket, "pubsub", "channels", "rq:pubsub:*", timeout=20).stdout.strip():
        raise Refusal("No worker listens for jobs.")


def _nifi(group: str) -> None:
    nifi = Nifi(timeout=20)
    nifi("GET", "flow/status")  # refused until the flow is loaded
    try:
        nifi.prove(group)
    except Refusal as refusal:
        raise _Degraded(str(refusal)) from None


_PROBES: dict[str, Callable[..., object]] = {
    "acme": _acme,
    "atlas": _atlas,
    "ckan": _ckan,
    "ckan_worker": _ckan_worker,
    "datanode": hdfs_health.probe_datanode,
    "failover": lambda host, port, principal: _tcp(host, port),
    "firewall": _firewall,
    "fresh": _fresh,
    "http": curl,
    "http_socket": _http_socket,
    "hue": lambda socket: curl("http://localhost/desktop/debug/is_alive", "--unix-socket", socket),
    "journalnode": hdfs_health.probe_journalnode,
    "kinit": _kinit,
    "ldap": _ldap,
    "namenode": hdfs_health.probe_namenode,
    "names": _names,
    "nifi": _nifi,
    "postgresql": _postgresql,
    "problems": _problems,
    "redis": _redis,
    "running": lambda: None,
    "secondary_namenode": lambda url, principal: Daemon(url, principal).bean("SecondaryNameNode"),
    "signed_in": lambda url, login: curl(url, "--config", login),
    "tcp": _tcp,
    "tls": _tls,
    "unix": _unix,
    "webhdfs": _webhdfs,
    "zookeeper": hdfs_health.probe_zookeeper,
}


def problem_of(state: dict[str, str], probe: dict[str, Any] | None, lenient: bool = False) -> str | None:
    if state["LoadState"] != "loaded":
        return "It is not installed."
    if state["ActiveState"] != "active":
        return f"It is {'crashing' if state['SubState'] == 'auto-restart' else state['ActiveState']}."
    try:
        if probe:
            _PROBES[probe["kind"]](**{key: value for key, value in probe.items() if key not in _NOT_ARGUMENTS})
    except FAILURES as error:
        return None if lenient and isinstance(error, _Degraded) else str(error)
    return None


def wait_until_ready(name: str, probe: dict[str, Any] | None, state: dict[str, str], timeout: int) -> None:
    """Wait for as long as a slow host needs, but not for a unit that has failed or keeps crashing."""
    patience, crashes_before, pause = Patience(timeout), int(state["NRestarts"]), 0.1
    while problem := problem_of(state, None if probe and "advisory" in probe else probe, lenient=True):
        if state["ActiveState"] in ("failed", "inactive") or int(state["NRestarts"]) - crashes_before >= _CRASHES:
            raise Refusal(f"{name} does not start. Its log ends:\n{systemd.log_of(name)}")
        if patience.is_over():
            raise Refusal(f"{name} is not ready after {timeout} s. {problem} Its log ends:\n{systemd.log_of(name)}")
        time.sleep(pause := min(pause * 1.5, 0.7))
        state = systemd.states([name])[name]
