"""upgrade."""

import json
import time
from typing import Any

from dmsctl.commands.backup import make_backup
from dmsctl.commands.checks import run_checks
from dmsctl.commands.converge import not_compared, planned
from dmsctl.commands.output import (
    announce,
    confirm,
    counted,
    messages,
    notify,
    print_changes,
    print_json,
    print_not_compared,
    results,
)
from dmsctl.commands.progress import run_to_the_end
from dmsctl.downloads import SETTINGS
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure, NotBuilt
from dmsctl.interruptions import interrupted
from dmsctl.playbook import Outcome
from dmsctl.prepare import releases_of
from dmsctl.versions import Software, way_back


def upgrade(
    environment: Environment, back: bool, backs_up: bool, plan_only: bool, yes: bool, as_json: bool, verbosity: int
) -> int:
    started, report = time.monotonic(), messages if as_json else results
    preview, changes = planned(environment, [_purpose(None, back)], verbosity)
    records = [Software(**record) for record in preview.gathered("software")]
    if not (records and records[0].versions):
        raise NotBuilt("upgrade", environment.handle)
    running, software = records
    steps = [
        {"component": name, "from": old, "to": software.versions[name]}
        for name, old in running.versions.items()
        if old != software.versions[name]
    ]
    rolls = any(step["component"] == "hadoop" for step in steps)
    if backs_up := backs_up and bool(steps):
        _require_repository(environment)
    if rolls and back and not _hdfs(environment, "look", verbosity, check=True).gathered("unfinalized"):
        raise BadInput(f"The upgrade of HDFS is finalized.\n  Set hdfs.version to {running.versions['hadoop']}.")

    document: dict[str, Any] = {"versions": steps, "interruptions": interrupted(environment.topology, changes)}
    if plan_only and not as_json:
        print_changes(changes)
    print_not_compared(not_compared(preview))
    for line in [f"{step['component']}: {step['from']} to {step['to']}" for step in steps] or ["No version changes."]:
        report.print(line, style="bold")
    announce(document["interruptions"], yes or plan_only)
    if plan_only:
        if as_json:
            print_json({**document, "changes": changes})
        return 0

    for release in (releases_of(environment)[step["component"]] for step in steps):  # it is the likeliest to fail
        release.pin()
        release.packed()
    if backs_up:
        software = software.changed(backup=make_backup(environment, verbosity)[0].id)
        report.print(f"Backup {software.backup} is whole.")
    changes = _hdfs(environment, "prepare", verbosity).changes if rolls and not back else []
    try:
        changes += run_to_the_end(environment, "site", [_purpose(software.backup, back)], verbosity).changes
    except Failure, KeyboardInterrupt:
        notify("\n".join(["The upgrade has not ended. Run it again, or go back.", *_ways_back(software, rolls)]))
        raise
    checks = run_checks(environment, verbosity, report)
    has_hdfs = "hadoop" in software.previous
    is_open = has_hdfs and bool(_hdfs(environment, "look", verbosity, check=True).gathered("unfinalized"))
    ways = _ways_back(software, is_open)
    report.print(f"{counted(len(changes), 'change')} in {time.monotonic() - started:.0f} s.", style="bold")
    for line in [*ways, *([f"To end HDFS's: dmsctl upgrade --finalize -e {environment.handle}"] if is_open else [])]:
        report.print(line)
    if as_json:
        print_json({**document, "changes": changes, "backup": software.backup, "checks": checks, "way_back": ways})
    return int(any(check["outcome"] != "passed" for check in checks))


def finalize(environment: Environment, plan_only: bool, yes: bool, as_json: bool, verbosity: int) -> None:
    has_hdfs = "namenode" in environment.topology.services
    changes = _hdfs(environment, "finalize", verbosity, check=True).changes if has_hdfs else []
    if changes and not plan_only:
        confirm(["the way back to the earlier Hadoop, and the blocks of files that were deleted since"], yes)
        changes = _hdfs(environment, "finalize", verbosity).changes
    if as_json:
        print_json({"changes": changes})
    elif changes and plan_only:
        print_changes(changes)
    else:
        results.print("The upgrade of HDFS is finalized." if changes else "No upgrade of HDFS is open.")


def _purpose(backup: str | None, back: bool) -> str:
    return f"--extra-vars={json.dumps({'dms_upgrade': {'backup': backup, 'back': back}})}"


def _hdfs(environment: Environment, step: str, verbosity: int, check: bool = False) -> Outcome:
    arguments = [f"--extra-vars=dms_upgrade_step={step}", *(["--check"] if check else [])]
    return run_to_the_end(environment, "hdfs_upgrade", arguments, verbosity)


def _require_repository(environment: Environment) -> None:
    if not environment.platform.backup:
        raise BadInput("An upgrade backs up first, and the file has no `backup`.\n  Add it, or pass --no-backup.")


def _ways_back(software: Software, hdfs_is_open: bool) -> list[str]:
    return [
        f"To go back, set {SETTINGS[name][0]}.version to {old}. {way_back(software, name)}"
        for name, old in software.previous.items()
        if old != software.versions.get(name, old) and (name != "hadoop" or hdfs_is_open)
    ]
