"""Whether HDFS's daemons, and the ZooKeeper that they elect by, do their work."""

from __future__ import annotations

import json
import socket
import ssl
from typing import Any

from .clients import AUTHORITY
from .hdfs import Daemon, active, cluster_problem, draining, silent_journals
from .process import Refusal

_UNFINALIZED = "The upgrade of HDFS is not finalized, so deleted files keep their space: dmsctl upgrade --finalize"


def probe_namenode(url: str, principal: str) -> None:
    try:
        Daemon(url, principal).ask("/webhdfs/v1/?op=GETFILESTATUS")
    except Refusal as refusal:
        if "StandbyException" not in str(refusal):
            raise


def links_of(datanode: Daemon) -> list[bool]:
    """Say for each NameNode whether the DataNode has registered with it."""
    links = json.loads(datanode.bean("DataNode").get("BPServiceActorInfo", "[]"))  # absent at first
    return [link["ActorState"] == "RUNNING" for link in links]


def probe_datanode(url: str, principal: str) -> None:
    if not any(links_of(Daemon(url, principal))):
        raise Refusal("The DataNode has not registered with the NameNode.")


def probe_journalnode(url: str, principal: str) -> None:
    Daemon(url, principal).bean("JournalNode", "RpcActivityForPort8485")


def probe_zookeeper(host: str, port: str) -> None:
    tls = ssl.create_default_context(cafile=AUTHORITY)
    tls.load_cert_chain("/etc/dms/tls/host.crt", "/etc/dms/tls/host.key")
    with socket.create_connection((host, int(port)), 10) as plain, tls.wrap_socket(plain, server_hostname=host) as line:
        line.sendall(b"srvr")
        if b"Mode: " not in line.makefile("rb").read():
            raise Refusal("ZooKeeper has no quorum: most of the journalnode hosts must run it.")


def examine(probe: dict[str, str], namenodes: list[str], datanodes: list[str]) -> dict[str, Any]:
    """Return a NameNode's `cause` for worry, its `role` if there are two, and a `note` for the operator."""
    namenode, found = Daemon(probe["url"], probe["principal"]), {}
    try:
        info = namenode.bean("NameNode")
        if len(namenodes) > 1:
            found["role"] = "active" if namenode.is_active() else "standby"
        if found.get("role") == "standby":
            active(namenodes, probe["principal"], patience=0)
    except Refusal as refusal:
        return {**found, "cause": str(refusal)}
    return {**found, "cause": _problem(info, datanodes), "note": info.get("RollingUpgradeStatus") and _UNFINALIZED}


def _problem(info: dict[str, Any], datanodes: list[str]) -> str | None:
    if idle := draining(info, datanodes):
        return f"{', '.join(idle)} takes no writes, since it was being drained."
    if problem := cluster_problem(info, datanodes):
        return problem
    if missing := info["NumberOfMissingBlocks"]:
        return f"{missing} blocks are missing."
    silent = silent_journals(info)
    return f"The NameNode does not write to the JournalNode at {', '.join(silent)}." if silent else None
