"""The reference's design for a transfer: NiFi's stock list, fetch and put, with one channel and default settings.

It needs a NiFi with the Hadoop NARs, and acts in HDFS as `nifi`.
"""

import threading
import time
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from tests.scenarios.canvas import STANDARD, Canvas, nifi_url
from tests.scenarios.deployment import Deployment
from tests.scenarios.people import Sites

_HADOOP = "org.apache.nifi.processors.hadoop."
_POLL = 0.25
_SIGNING_IN = threading.Lock()

Step = tuple[str, dict[str, str]]


@dataclass(frozen=True)
class Cluster:
    host: str
    user: str
    private_key: str
    port: int = 22


def seconds_to_copy(
    lab: Deployment, cluster: Cluster, source: str, target: str, files: int, admin: str = "marta", timeout: int = 3600
) -> float:
    """Copy a flat folder of so many files. One place is `hdfs:/path`, and the other `hpc:/path`.

    The first run after a start of NiFi also loads Hadoop's classes. A file of the last few seconds may be left for the
    next listing, a minute later.
    """
    with _SIGNING_IN:  # Keycloak refuses one of two logins that come at once
        canvas = Canvas(nifi_url(lab), Sites(lab).person(admin))
    host = next(name for name, entry in lab.json("show")["hosts"].items() if "nifi" in entry["services"])
    key = f"/srv/dms/nifi/{uuid.uuid4().hex}.key"  # the reference copies the user's key to NiFi's disk
    with ExitStack() as undo:
        lab.ssh(host, f"runuser -u nifi -- sh -c 'umask 077; cat > {key}'", stdin=cluster.private_key)
        undo.callback(lab.ssh, host, f"rm {key}")
        undo.callback(canvas.remove, group := canvas.group("Stock flow"))
        steps = _steps(source, target, cluster, key, canvas.service("Kerberos for HDFS"))
        lister, fetcher, putter = (canvas.processor(group, kind, properties) for kind, properties in steps)
        canvas.connect(group, lister, ["success"], fetcher)
        canvas.connect(group, fetcher, ["success"], putter)
        arrived = canvas.connect(group, putter, ["success"])
        canvas.edit("connections", arrived, backPressureObjectThreshold=0, backPressureDataSizeThreshold="0 B")
        for processor in (fetcher, putter):
            canvas.connect(group, processor, _failures(canvas, processor))
            canvas.set_state(processor, "RUNNING")
        canvas.set_state(lister, "RUNNING")
        started = time.monotonic()
        while (queues := _queues(canvas, group))[arrived]["flowFilesQueued"] < files:
            failed = (q for key, q in queues.items() if key != arrived and q["destinationName"] == "Funnel")
            if any(queue["flowFilesQueued"] for queue in failed) or time.monotonic() - started > timeout:
                board = canvas("GET", f"flow/bulletin-board?groupId={group}&limit=3")["bulletinBoard"]["bulletins"]
                raise RuntimeError(f"The stock flow did not finish: {[item['bulletin']['message'] for item in board]}")
            time.sleep(_POLL)
        return time.monotonic() - started


def _steps(source: str, target: str, cluster: Cluster, key: str, kerberos: str) -> list[Step]:
    (origin, _, from_path), (destination, _, to_path) = source.partition(":"), target.partition(":")
    hdfs = {"Kerberos User Service": kerberos}
    sftp = {"Hostname": cluster.host, "Port": str(cluster.port), "Username": cluster.user, "Private Key Path": key}
    if (origin, destination) == ("hdfs", "hpc"):
        return [
            (f"{_HADOOP}ListHDFS", {**hdfs, "Directory": from_path}),
            (f"{_HADOOP}FetchHDFS", hdfs),
            (f"{STANDARD}PutSFTP", {**sftp, "Remote Path": to_path, "Create Directory": "true"}),
        ]
    if (origin, destination) == ("hpc", "hdfs"):
        return [
            (f"{STANDARD}ListSFTP", {**sftp, "Remote Path": from_path}),
            (f"{STANDARD}FetchSFTP", {**sftp, "Remote File": "${path}/${filename}"}),
            (f"{_HADOOP}PutHDFS", {**hdfs, "Directory": to_path}),
        ]
    raise ValueError(f"One of {source} and {target} must start with hdfs:, and the other with hpc:.")


def _failures(canvas: Canvas, processor: str) -> list[str]:
    relationships = canvas("GET", f"processors/{processor}")["component"]["relationships"]
    return [relationship["name"] for relationship in relationships if relationship["name"] != "success"]


def _queues(canvas: Canvas, group: str) -> dict[str, Any]:
    status = canvas("GET", f"flow/process-groups/{group}/status")["processGroupStatus"]["aggregateSnapshot"]
    return {item["id"]: item["connectionStatusSnapshot"] for item in status["connectionStatusSnapshots"]}
