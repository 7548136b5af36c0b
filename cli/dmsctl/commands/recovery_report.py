"""How a restore or a rebuild ends: the checks, and what the operator must know."""

import time
from typing import Any

from dmsctl import dns
from dmsctl.backup.recovery import Recovery, what_is_in
from dmsctl.backup.stores import hosts_by_store
from dmsctl.clock import in_utc
from dmsctl.commands.backup import left_out, print_left_out
from dmsctl.commands.checks import run_checks
from dmsctl.commands.output import length_of_time, messages, print_json, results
from dmsctl.inventory import Inventory
from dmsctl.playbook import Outcome

Report = dict[str, Any]


def verified(recovery: Recovery, outcome: Outcome, started: float, verbosity: int) -> Report:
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
