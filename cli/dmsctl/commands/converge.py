"""plan and apply."""

import difflib
import time
from typing import Any

from rich.text import Text

from dmsctl import dns
from dmsctl.commands.output import counted, messages, notify, print_changes, print_json, print_not_compared, results
from dmsctl.commands.progress import run_to_the_end, run_with_progress
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.interruptions import interrupted
from dmsctl.inventory import Inventory
from dmsctl.lab import lifecycle
from dmsctl.people import password_name
from dmsctl.playbook import Outcome, changes_in
from dmsctl.services import SERVICES
lazy from dmsctl.commands.checks import run_checks

_HAS_CHANGES = 3  # 1 and 2 are failures, which a nightly job must tell from drift


def selection(limit: str | None, tags: str | None, skip_tags: str | None) -> list[str]:
    options = {"limit": limit, "tags": tags, "skip-tags": skip_tags}
    return [f"--{option}={value}" for option, value in options.items() if value]


def planned(environment: Environment, arguments: list[str], verbosity: int) -> tuple[Outcome, list[dict[str, str]]]:
    outcome = run_to_the_end(environment, "site", ["--check", "--diff", *arguments], verbosity)
    changes = [
        {**change, **({"diff": diffs[change["resource"]]} if change["resource"] in diffs else {})}
        for event in outcome.events
        for diffs in [_diffs(event.get("diff"))]
        for change in changes_in(event)
    ]
    # Each task that needs a missing account would make it, and only the first one will.
    changes = list({(change["host"], change["resource"], change["action"]): change for change in changes}.values())
    return outcome, changes + _still_to_install(environment, changes)


def not_compared(outcome: Outcome) -> list[dict[str, str]]:
    return [{"host": event["host"], **entry} for event in outcome.events for entry in event.get("not_compared", [])]


def plan(environment: Environment, selected: list[str], exit_code: bool, as_json: bool, verbosity: int) -> int:
    outcome, changes = planned(environment, selected, verbosity)
    interruptions = interrupted(environment.topology, changes)
    unseen = not_compared(outcome)
    if as_json:
        keys = {"leftovers": "losses", "quota": "quota", "site": "site_problems"}
        gathered = {name: outcome.gathered(key) for name, key in keys.items()}
        print_json({"changes": changes, "not_compared": unseen, "interruptions": interruptions, **gathered})
    else:
        _print_plan(environment, outcome, changes, interruptions)
    print_not_compared(unseen)
    # "No changes" is no answer while something went unseen, and nothing that apply does would bring it back.
    if _name_site_problems(outcome) or (unseen and not changes):
        return 1
    return _HAS_CHANGES if exit_code and changes else 0


def _print_plan(
    environment: Environment, outcome: Outcome, changes: list[dict[str, str]], interruptions: list[str]
) -> None:
    print_changes(changes)
    if quota := outcome.gathered("quota"):
        results.print("quota", style="bold")
    for row in quota:
        free = "no limit" if row["free"] is None else f"{row['free']} free"
        results.print(f"  {row['resource']}: {row['needed']} needed, {free}")
    none = "No changes in what could be compared." if outcome.gathered("not_compared") else "No changes."
    results.print(f"apply would make {counted(len(changes), 'change')}." if changes else none)
    for sentence in interruptions:
        notify(sentence)
    _name_prune(environment, outcome)


def _diffs(diffs: Any) -> dict[str, str]:
    return {
        diff["after_header"]: "\n".join(
            list(difflib.unified_diff(diff["before"].splitlines(), diff["after"].splitlines(), n=2, lineterm=""))[2:]
        )
        for diff in (diffs if isinstance(diffs, list) else [])
    }


def _still_to_install(environment: Environment, changes: list[dict[str, str]]) -> list[dict[str, str]]:
    """A host that does not exist yet cannot be compared file by file."""
    made = [change for change in changes if change["action"] == "create"]
    new = [change["host"] for change in made if change["resource"] in ("lab host", "server")]
    return [
        {"host": host, "resource": f"service {part}", "action": "create"}
        for host in new
        for part in environment.topology.hosts[host].parts
        if part != "host"
    ]


def apply(environment: Environment, selected: list[str], verify: bool, as_json: bool, verbosity: int) -> int:
    started = time.monotonic()
    if environment.platform.provider == "lab":
        lifecycle.start(environment)  # here, since sudo may need the terminal
    outcome = run_to_the_end(environment, "site", selected, verbosity)
    _name_site_problems(outcome)
    summary = counted(len(outcome.changes), "change") if outcome.changes else "No changes"
    (messages if as_json else results).print(f"{summary} in {time.monotonic() - started:.0f} s.", style="bold")
    _name_prune(environment, outcome)

    document: dict[str, Any] = {"changes": outcome.changes, "leftovers": outcome.gathered("losses")}
    if verify:
        document["checks"] = run_checks(environment, verbosity, messages if as_json else results)
    passed = all(check["outcome"] == "passed" for check in document.get("checks", []))
    records = dns.records(inventory := Inventory(environment))
    if as_json:
        print_json({**document, "urls": _urls(inventory), "dns": records})
    elif passed:
        _print_way_in(inventory)
    if missing := [record for record in records if not record["present"]]:
        notify(f"\nDNS does not have these records yet:\n{_zone_lines(missing)}")
    return 0 if passed else 1


def reserve_addresses(environment: Environment, as_json: bool, verbosity: int) -> None:
    if environment.platform.provider != "openstack":
        raise BadInput("--addresses-only is only for the openstack provider.")
    outcome = run_with_progress(environment, "addresses", [], verbosity)
    outcome.raise_for_failures()
    records = dns.records(Inventory(environment))
    if as_json:
        print_json({"changes": outcome.changes, "dns": records})
    else:
        messages.print("Ask for these DNS records:")
        results.print(_zone_lines(records))


def _zone_lines(records: list[dict[str, Any]]) -> str:
    return "\n".join(f"{record['name']}. IN {record['type']} {record['address']}" for record in records)


def _name_prune(environment: Environment, outcome: Outcome) -> None:
    if left := sorted(set(outcome.gathered("retired"))):
        notify(
            f"What has left the file is still on {', '.join(left)}, with its data. "
            f"To delete it: dmsctl prune -e {environment.handle}"
        )


def _name_site_problems(outcome: Outcome) -> bool:
    places: dict[str, list[str]] = {}
    for found in outcome.gathered("site_problems"):
        places.setdefault(found["problem"], []).append(found["host"])
    for problem, hosts in places.items():
        notify(f"{problem}\n  Tried from {', '.join(sorted(hosts))}.")
    return bool(places)


def _urls(inventory: Inventory) -> dict[str, str | None]:
    single = (name for name, service in SERVICES.items() if service.single and service.url)
    return {name: inventory.url(host, name) for name in single for host in inventory.topology.running(name)[:1]}


def _print_way_in(inventory: Inventory) -> None:
    env = f"-e {inventory.environment.handle}"

    def section(title: str, address: str, *lines: str) -> None:
        results.print(Text.assemble("\n", (f"{title:7}", "bold"), (address, "cyan")))
        for line in lines:
            results.print(f"       {line}")

    if "keycloak" in inventory.topology.services:
        user = next((name for name, user in inventory.topology.platform.users.items() if not user.disabled), "NAME")
        section(
            "Start",
            inventory.web.url("keycloak"),
            f"A user's first password:     dmsctl secret get {env} {password_name(user)}",
            f"Keycloak's console, /admin:  dmsctl secret get {env} keycloak/admin-password",
        )
    if "ckan" in inventory.topology.services:
        section(
            "CKAN",
            inventory.web.url("ckan"),
            f"Sign in as admin. Password:  dmsctl secret get {env} ckan/admin-password",
            f"API token:                   dmsctl secret get {env} ckan/api-token",
            f"CA for your browser:         dmsctl secret get {env} ca/certificate",
        )
    for host in inventory.topology.running("namenode")[:1]:
        section(
            "HDFS",
            inventory.topology.hdfs_address,
            f"Sign in as admin. Password:  dmsctl secret get {env} kerberos/admin-password",
            f"On a host:                   dmsctl ssh {env} {host.name}, then kinit admin and hdfs dfs -ls /",
            *(
                f"From anywhere:               {inventory.url(gateway, 'hdfs-gateway')}"
                for gateway in inventory.topology.running("hdfs-gateway")
            ),
        )
    if "hue" in inventory.topology.services:
        section("Hue", inventory.web.url("hue"), "Sign in as one of the users.")
    if "nifi" in inventory.topology.services:
        client = f"Transfers:                   dmsctl exec {env} -- dms-transfer login {user}"
        section("NiFi", inventory.web.url("nifi"), "Sign in as a user with admin: true.", client)
    for service in ("ranger", "atlas"):
        if service in inventory.topology.services:
            password = f"dmsctl secret get {env} {service}/admin-password"
            section(service.title(), inventory.web.url(service), f"Sign in as admin. Password:  {password}")
    if "monitoring" in inventory.topology.services:
        section("Alerts", inventory.web.url("monitoring"), "Sign in as a user with admin: true.")
