"""How a host is. `dmsctl status` asks once, and monitoring's agent all the time."""

from __future__ import annotations

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import hdfs_health, probes, served_certificates, systemd
from .backup import state
from .hdfs import Daemon
from .hdfs_images import newest_image
from .paths import DATA_ROOT, RESTORING
from .process import FAILURES
from .ranger_plugin import IN_FORCE, wait_until_current

Finding = dict[str, Any]
"""A `name`, `unit` and `state`, and a `cause` if it is unhealthy or a `warning` if it will be.

Its `kind` chooses the alert for either. Its `figures` are numbers for the dashboard.
"""

_FILLING, _FULL = 0.9, 0.98
_CHECKPOINTS_MISSED = 3
_CHECKPOINT_DELAY = 60  # seconds between looks at whether one is due


def _finding(name: str, unit: str, kind: str, cause: str | None = None, state: str = "active", **more: Any) -> Finding:
    return {"name": name, "unit": unit, "kind": kind, "cause": cause, "state": state, **more}


def of_services(units: dict[str, Any], checks: dict[str, Any]) -> list[Finding]:
    states = systemd.states(units)
    with ThreadPoolExecutor(max(1, len(units))) as pool:  # so that one which hangs holds up no other
        of_units = pool.map(lambda unit: _of_unit(unit, units[unit], states[unit], checks), units)
        found = [finding for findings in of_units for finding in findings]
    found += _of_disks(checks["volume"])
    if checks["ranger"]:
        found.append(_of_ranger_plugin(checks["ranger"]))
    if checks["backs_up"]:
        figures = {"backup_timestamp_seconds": state.last().get("succeeded")}
        found.append(_finding("backup", "last backup", "backup", state.problem(), figures=figures))
    if RESTORING.exists():
        found.append(_finding("restore", "restore", "degraded", "A restore has not ended."))
    return found


def _of_unit(unit: str, row: dict[str, Any], state: dict[str, str], checks: dict[str, Any]) -> list[Finding]:
    probe = row["probe"]
    problem = probes.problem_of(state, probe)
    kind = probe.get("alert", "degraded") if "advisory" in probe and state["ActiveState"] == "active" else "down"
    found = _finding(row["part"], unit, kind, problem, state["ActiveState"])
    return _of_hdfs(found, probe, checks) if probe["kind"] == "namenode" and not problem else [found]


def _of_hdfs(found: Finding, probe: dict[str, str], checks: dict[str, Any]) -> list[Finding]:
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(Daemon(probe["url"], probe["principal"]).bean, "NameNode")
        found = {**found, "kind": "degraded", **hdfs_health.examine(probe, checks["namenodes"], checks["datanodes"])}
    try:
        info = asked.result()
    except FAILURES as error:
        return [{**found, "cause": found["cause"] or str(error)}]
    missing = info["NumberOfMissingBlocks"]
    found["figures"] = {
        "hdfs_missing_blocks": missing,
        "hdfs_capacity_bytes": info["Total"],
        "hdfs_used_bytes": info["Used"],
    }
    if missing:
        loss, cause = f"{missing} blocks are missing.", found["cause"] or ""
        found |= {"kind": "blocks", "cause": cause if loss in cause else f"{loss} {cause}".strip()}
    if not (checks["checkpoint_period"] and (image := newest_image(DATA_ROOT / "namenode/name"))):
        return [found]
    started = info["NNStartedTimeInMillis"] / 1000
    return [found, of_checkpoint(image["time"], started, checks["checkpoint_period"], time.time())]


def of_checkpoint(made: float, started: float, period: float, now: float) -> Finding:
    """None can be made while the NameNode is down, so the time counts from its start at the earliest."""
    is_old = now - max(made, started) > _CHECKPOINTS_MISSED * period + _CHECKPOINT_DELAY
    warning = f"The last checkpoint is from {_in_utc(made)}, so the NameNode's next start will be slow."
    figures = {"hdfs_checkpoint_timestamp_seconds": made}
    return _finding("checkpoint", "last checkpoint", "checkpoint", warning=warning if is_old else None, figures=figures)


def _of_disks(volume: str | None) -> list[Finding]:
    found = [_finding("disk", "root disk", "disk", warning=_fullness("root disk", "/", _FILLING))]
    if volume and not os.path.ismount(volume):
        cause = "The volume is not mounted, so the services that keep data stay stopped."
        found.append(_finding("volume", "srv-dms.mount", "down", cause, ""))
    elif volume:
        full, filling = (_fullness("volume", volume, limit) for limit in (_FULL, _FILLING))
        found.append(_finding("volume", "srv-dms.mount", "disk", full, "", warning=None if full else filling))
    return found


def _fullness(disk: str, path: str, limit: float) -> str | None:
    usage = shutil.disk_usage(path)
    share = usage.used / (usage.used + usage.free)  # the services cannot use what is set aside for root
    return f"The {disk} is {share:.0%} full." if share > limit else None


def _of_ranger_plugin(ranger: str) -> Finding:
    found = _finding("ranger-plugin", "hdfs-namenode", "degraded")
    if not IN_FORCE.exists():
        return {**found, "cause": "HDFS does not obey Ranger yet.", "state": "inactive"}
    try:
        wait_until_current(ranger, 8)
    except FAILURES as error:
        return {**found, "cause": f"Changes in Ranger do not reach HDFS. {error}"}
    return found


def of_certificates(host: str, endpoints: list[dict[str, Any]]) -> list[Finding]:
    """Return one finding for all of them, since most are the same certificate."""
    validities = [served_certificates.served(host, endpoint["port"], endpoint["name"]) for endpoint in endpoints]
    seen = [(endpoint, validity) for endpoint, validity in zip(endpoints, validities, strict=True) if validity]
    if not seen:
        return []
    now, due = time.time(), dict[int, list[str]]()
    for endpoint, validity in seen:
        if served_certificates.is_due(validity, endpoint, now):
            due.setdefault(validity.end, []).append(f"{endpoint['name']}:{endpoint['port']}")
    text = " ".join(
        f"The certificate at {', '.join(places)} {'ended' if end < now else 'ends'} on {_in_utc(end)}."
        for end, places in sorted(due.items())
    )
    first = min(validity.end for _, validity in seen)
    found = _finding("certificate", "certificates", "certificate", figures={"certificate_end_timestamp_seconds": first})
    return [{**found, "cause" if first < now else "warning": text or None}]


def _in_utc(moment: float) -> str:
    return time.strftime("%F %R UTC", time.gmtime(moment))
