"""status."""

from collections.abc import Iterator
from typing import Any

from rich.table import Table
from rich.text import Text

from dmsctl.clock import CLOCK_ADVICE, clock_problem, in_utc
from dmsctl.commands.output import counted, print_json, results
from dmsctl.commands.progress import run_with_progress
from dmsctl.environment import Environment
from dmsctl.inventory import Inventory
from dmsctl.lab.client import running_guests
from dmsctl.lab.planning import lab_of
from dmsctl.model.topology import Host
from dmsctl.model.values import format_size
from dmsctl.playbook import Event, cause_of
from dmsctl.services import TABLE

_ONLY_IN_TROUBLE = ("certificate", "checkpoint", "disk")


def examine(environment: Environment, verbosity: int) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Return a row for each unit, and one for each collection."""
    inventory, events = Inventory(environment), run_with_progress(environment, "status", [], verbosity).events
    asked = {event["host"]: event["time"] for event in events if event["event"] == "start"}
    answers = {event["host"]: event for event in events if event["event"] != "start"}
    rows = [
        row
        for name, host in inventory.topology.hosts.items()
        for row in _rows(inventory, host, asked[name], answers[name])
    ]
    collections = [_collection(report) for answer in answers.values() for report in answer.get("collections", [])]
    return rows, collections


def status(environment: Environment, as_json: bool, verbosity: int) -> int:
    rows, collections = examine(environment, verbosity)
    healthy = all(row["healthy"] for row in rows)
    if as_json:
        print_json({"healthy": healthy, "services": rows, "collections": collections})
    else:
        _print_services(rows)
        _print_collections(collections)
        _print_troubles(rows)
    return 0 if healthy else 1


def _rows(inventory: Inventory, host: Host, asked: float, answer: Event) -> Iterator[dict[str, Any]]:
    env = f"-e {inventory.environment.handle}"

    def row(name: str, unit: str | None, cause: str | None, advice: str, warning: str | None = None) -> dict[str, Any]:
        url = inventory.url(host, name) if name in TABLE else None
        found = {"name": name, "host": host.name, "unit": unit, "healthy": not cause, "url": url}
        return {**found, "cause": cause, "warning": warning, "next": advice if cause or warning else None}

    if "services" not in answer:
        cause = cause_of(answer).rpartition("ssh: ")[2].splitlines()[0]
        environment = inventory.environment
        if environment.platform.provider == "lab" and host.name not in running_guests(lab_of(environment)):
            cause = "The lab host is not running."
        for part in host.parts:
            yield from (row(part, unit, f"No answer: {cause}", f"dmsctl apply {env}") for unit in TABLE[part].units)
        return
    for service in answer["services"]:
        if service["name"] in _ONLY_IN_TROUBLE and not (service["cause"] or service.get("warning")):
            continue
        only_stopped = service["state"] in ("inactive", "") or service["name"] == "host"
        advice = f"dmsctl apply {env}" if only_stopped else f"dmsctl logs {env} {service['unit']} --host {host.name}"
        advice = _advice(inventory, service) or advice
        more = {key: service[key] for key in ("role", "note") if service.get(key)}
        yield {**row(service["name"], service["unit"], service["cause"], advice, service.get("warning")), **more}
    for collection in (collection for collection in answer["collections"] if collection["cause"]):
        advice = f"dmsctl status {env} --json lists the files, and docs/collections.md says how to mend them."
        yield row("collections", f"collection {collection['name']}", collection["cause"], advice)
    if problem := clock_problem(host.name, answer["clock"], asked, answer["time"]):
        yield row("clock", "chrony", problem, CLOCK_ADVICE)


def _advice(inventory: Inventory, service: dict[str, Any]) -> str | None:
    """For trouble that neither a unit's own log nor starting it will mend."""
    env = f"-e {inventory.environment.handle}"
    maker = "secondary-namenode" if "secondary-namenode" in inventory.topology.services else "namenode"
    by_kind = {
        "backup": f"dmsctl backup {env}",
        "certificate": f"dmsctl apply {env} renews the platform's own. Put a new one of yours in the folder first.",
        "checkpoint": f"dmsctl logs {env} {maker}",
        "disk": "Free some space, or make it larger.",
    }
    return "Run it again." if service["name"] == "restore" else by_kind.get(service["kind"])


def _collection(report: dict[str, Any]) -> dict[str, Any]:
    checked = report["checked"] and in_utc(report["checked"])
    return {**report, "checked": checked, "healthy": not report["cause"]}


def _mark(healthy: bool) -> Text:
    return Text("✓", "green") if healthy else Text("✗", "red")


def _print_services(rows: list[dict[str, Any]]) -> None:
    table = Table("", "Host", "Service", "Unit", "URL", box=None, pad_edge=False)
    table.columns[-1].overflow = "fold"
    shown = set[str | None]()
    for row in rows:
        if row["name"] not in ("host", "volume") or not row["healthy"] or row["warning"]:
            name = f"{row['name']}, {row['role']}" if "role" in row else row["name"]
            mark = Text("!", "yellow") if row["warning"] else _mark(row["healthy"])
            table.add_row(mark, row["host"], name, row["unit"], None if row["url"] in shown else row["url"])
            shown.add(row["url"])
    results.print(table, soft_wrap=False)
    for note in dict.fromkeys(row["note"] for row in rows if "note" in row):
        results.print(f"\n{note}", style="yellow")


def _print_collections(collections: list[dict[str, Any]]) -> None:
    table = Table("", "Collection", "Path", "Files", "Size", "Snapshots", "Checked (UTC)", box=None, pad_edge=False)
    for row in collections:
        size = " of ".join(format_size(size) for size in (row["bytes"] or 0, row["quota"]) if size is not None)
        checked = row["checked"][:16].replace("T", " ") if row["checked"] else "not yet"
        cells = (row["name"], row["path"], row["files"] or 0, size, row["snapshots"], checked)
        table.add_row(_mark(row["healthy"]), *(Text(str(cell)) for cell in cells))
    if collections:
        results.line()
        results.print(table, soft_wrap=False)


def _print_troubles(rows: list[dict[str, Any]]) -> None:
    units_by_trouble: dict[tuple[str, str, str], list[str]] = {}
    for row in (row for row in rows if not row["healthy"]):
        units_by_trouble.setdefault((row["host"], row["cause"], row["next"]), []).append(row["unit"])
    for (host, cause, advice), units in units_by_trouble.items():
        results.print(Text.assemble("\n", (f"{host}: {', '.join(units)}", "red"), f": {cause}\n  {advice}"))
    for row in (warned := [row for row in rows if row["warning"]]):
        title = (f"{row['host']}: {row['unit']}", "yellow")
        results.print(Text.assemble("\n", title, f": {row['warning']}\n  {row['next']}"))
    if not units_by_trouble:
        results.print(f"\nHealthy, with {counted(len(warned), 'warning')}." if warned else "All healthy.")
