"""The program that keeps a host's health in a file, which the node exporter serves. Usage: SETTINGS GROUP

It runs as root, and so it opens no port itself.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from . import collection_jobs, health
from .collection import in_force
from .health import Finding

_ROUND, _REST = 30, 600  # seconds
_LONGEST_CAUSE = 1000
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


class Watch:
    """A `costly` probe rests after it has passed, and so does the look at the certificates."""

    def __init__(self) -> None:
        self._rests_until: dict[str, float] = {}
        self._certificates: list[Finding] = []

    def look(self, settings: dict[str, Any], now: float) -> list[Finding]:
        units = settings["units"]
        resting = {name for name, until in self._rests_until.items() if now < until}
        stand_ins = {unit: {**units[unit], "probe": {"kind": "running"}} for unit in resting & units.keys()}
        found = health.of_services({**units, **stand_ins}, settings)
        if "certificates" not in resting:
            self._certificates = health.of_certificates(settings["fqdn"], settings["certificates"])
        found += self._certificates
        costly = {"certificates", *(unit for unit, row in units.items() if "costly" in row["probe"])}
        for finding in (finding for finding in found if finding["unit"] in costly):
            if _trouble(finding):
                self._rests_until.pop(finding["unit"], None)
            elif finding["unit"] not in resting:
                self._rests_until[finding["unit"]] = now + _REST
        return found


def _trouble(finding: Finding) -> str | None:
    return finding["cause"] or finding.get("warning") or None


def _of_collections() -> list[Finding]:
    return [
        {"name": "collections", "unit": f"collection {report['name']}", "kind": "degraded", "cause": report["cause"]}
        for report in map(collection_jobs.report, in_force())
    ]


def metrics(findings: list[Finding], now: float) -> str:
    """Write them in Prometheus's text format."""
    samples = [_sample("checked_timestamp_seconds", now)]
    for finding in findings:
        labels, trouble = {"service": finding["name"], "unit": finding["unit"]}, _trouble(finding)
        samples.append(_sample("healthy", int(not trouble), **labels))
        if trouble:
            samples.append(_sample("problem", 1, **labels, kind=finding["kind"], cause=trouble[:_LONGEST_CAUSE]))
        samples += (_sample(name, value) for name, value in finding.get("figures", {}).items() if value is not None)
    return "".join(sorted(samples))  # a metric's lines must stand together


def _sample(name: str, value: float, /, **labels: str) -> str:
    pairs = ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in labels.items())
    return f"dms_{name}{{{pairs}}} {value}\n"


def main(settings: Path, group: str) -> None:
    watch, file = Watch(), Path(os.environ["RUNTIME_DIRECTORY"], "health.prom")
    while True:
        started = time.monotonic()
        findings = [*watch.look(json.loads(settings.read_bytes()), started), *_of_collections()]
        draft = file.with_suffix(".new")
        draft.write_text(metrics(findings, time.time()), errors="replace")  # a file's name need not be UTF-8
        shutil.chown(draft, group=group)
        draft.replace(file)
        time.sleep(max(5, started + _ROUND - time.monotonic()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
