"""restore and rebuild."""

import os
import shutil
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dmsctl import dns
from dmsctl.backup import drill
from dmsctl.backup.recovery import Recovery, what_is_in
from dmsctl.backup.stores import hosts_by_store
from dmsctl.bundle import using
from dmsctl.commands.backup import left_out, print_left_out
from dmsctl.commands.checks import run_checks
from dmsctl.commands.output import confirm, in_utc, length_of_time, messages, notify, print_json, results
from dmsctl.commands.progress import run_with_progress
from dmsctl.commands.remote import require_host
from dmsctl.commands.removal import remove
from dmsctl.environment import Environment
from dmsctl.errors import Failure
from dmsctl.inventory import Inventory
from dmsctl.lab import lifecycle
from dmsctl.model.load import OVERRIDES
from dmsctl.playbook import Outcome, unlocking_on_failure
from dmsctl.secrets.store import KEY_VARIABLE, SecretStore

Report = dict[str, Any]


def restore(
    environment: Environment,
    source: Environment,
    name: str | None,
    services: list[str],
    bundle: Path | None,
    yes: bool,
    verbosity: int,
) -> Report:
    started, recovery = time.time(), _recovery(environment, source, yes, verbosity)
    with using(environment, bundle):
        recovery.plan_restore(name, services)
        return _finish(recovery, recovery.perform(), started, verbosity)


def rebuild(environment: Environment, host: str, bundle: Path | None, yes: bool, verbosity: int) -> Report:
    require_host(environment, host)
    if not SecretStore(environment).read().get("ca/certificate"):
        raise Failure(f"There is nothing to rebuild yet.\n  Build it with: dmsctl apply -e {environment.handle}")
    started, recovery = time.time(), _recovery(environment, environment, yes, verbosity)
    recovery.manifest = {"dns": dns.addresses(Inventory(environment))}
    with using(environment, bundle):
        recovery.plan_rebuild(host)
        return _finish(recovery, recovery.perform(), started, verbosity)


def run_drill(
    source: Environment, name: str | None, services: list[str], bundle: Path | None, verbosity: int
) -> Report:
    started, _ = time.time(), source.topology
    _discard(drill.drill_of(source), verbosity)
    environment = drill.lay_out(source)
    os.environ.pop(OVERRIDES, None)  # they are in the drill's file, less what a drill must not have
    try:
        recovery = _recovery(environment, source, True, verbosity)
        recovery.tell = lambda notice: None if notice.startswith("Keep a copy") else notify(notice)
        with using(environment, bundle):
            recovery.plan_restore(name, services)
            report = _finish(recovery, recovery.perform(drill=True), started, verbosity)
    finally:
        _discard(environment, verbosity)
    return {**report, "dns": [], "drill": True}


def _discard(environment: Environment, verbosity: int) -> None:
    if environment.file.exists():
        try:
            remove(environment, lambda _: None, verbosity=verbosity)
        except Failure as failure:
            raise Failure(f"{failure}\n  The drill is still there: dmsctl destroy -e {environment.handle}") from None
        if environment.id and not os.environ.get(KEY_VARIABLE):
            SecretStore(environment).key_file.unlink(missing_ok=True)
    shutil.rmtree(environment.folder.parent, ignore_errors=True)


def _recovery(environment: Environment, source: Environment, yes: bool, verbosity: int) -> Recovery:
    def run(playbook: str, arguments: Sequence[str]) -> Outcome:
        if "--check" in arguments:
            (outcome := run_with_progress(environment, playbook, arguments, verbosity, False)).raise_for_failures()
            return outcome
        if environment.platform.provider == "lab":
            lifecycle.start(environment)  # here, since sudo may need the terminal
        with unlocking_on_failure(environment):
            (outcome := run_with_progress(environment, playbook, arguments, verbosity)).raise_for_failures()
        return outcome

    return Recovery(environment, source, run, partial(confirm, yes=yes), notify)


def _finish(recovery: Recovery, outcome: Outcome, started: float, verbosity: int) -> Report:
    environment, plan, manifest = recovery.environment, recovery.plan, recovery.manifest
    checks = run_checks(environment, verbosity, messages)
    before, after = manifest.get("dns", {}), dns.addresses(Inventory(environment))
    oldest = min((record["time"] for record in plan.records.values()), default=None)
    return {
        "backup": plan.backup,
        "age": oldest and round(time.time() - oldest),
        "restored": list(plan.records),
        "namespace": plan.namespace and {"time": in_utc(plan.namespace["time"]), "checkpoint": plan.namespace["host"]},
        "missing": {
            "left_out": left_out(plan.records.values()),
            "empty": recovery.empty,
            "not_in_the_file": sorted({*manifest.get("stores", [])} - hosts_by_store(environment.topology).keys()),
            "broken_files": next((event["broken"] for event in reversed(outcome.events) if "broken" in event), []),
        },
        "dns": [
            {"name": name, "type": "A", "before": before.get(name), "address": after.get(name)}
            for name in {**before, **after}
            if before.get(name) != after.get(name)
        ],
        "changes": outcome.changes,
        "checks": checks,
        "seconds": round(time.time() - started),
    }


def show(report: Report, as_json: bool) -> int:
    passed = all(check["outcome"] == "passed" for check in report["checks"])
    if as_json:
        print_json(report)
        return int(not passed)
    missing = report["missing"]
    if report["restored"]:
        age = length_of_time(report["age"])
        results.print(f"\nFrom the backup {report['backup']}, which is {age} old: {', '.join(report['restored'])}.")
        print_left_out("Not in the backup:", missing["left_out"])
    if namespace := report["namespace"]:
        results.print(f"HDFS's names are as of {namespace['time']}. Newer blocks are kept in /srv/dms/datanode/kept-*.")
    for store in missing["empty"]:
        results.print(f"Starts empty: {what_is_in(store)}.")
    if unused := missing["not_in_the_file"]:
        results.print(f"In the backup, but not in the file: {', '.join(unused)}.")
    if broken := missing["broken_files"]:
        named = ", ".join(broken[:5]) + " and more" * (len(broken) > 5)
        results.print(f"These files lack blocks, and docs/recovery.md says how to mend them: {named}.")
    if not report.get("drill"):
        results.print("DNS records that changed:" if report["dns"] else "No DNS record changed.")
    for record in report["dns"]:
        results.print(f"  {record['name']}: {record['before'] or 'none'} -> {record['address'] or 'none'}")
    what = "The drill passed" if report.get("drill") else "The platform is back"
    verdict = what if passed else "Checks failed"
    results.print(f"{verdict}, after {length_of_time(report['seconds'])}.", style="bold")
    return int(not passed)
