"""init, validate and show: the commands that need only the file."""

import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from dmsctl.collection import COLLECTION
from dmsctl.commands.output import counted, print_json, results
from dmsctl.environment import INVENTORIES, Environment
from dmsctl.errors import BadInput
from dmsctl.model.monitoring_rules import alert_mail, recipients
from dmsctl.model.problems import InvalidFile
from dmsctl.model.settings import is_confidential
from dmsctl.model.topology import Topology
lazy from dmsctl import editor_schema
lazy from dmsctl.flows import flows
lazy from dmsctl.people import organizations, quota_of

_STARTER = Path(__file__).parent.parent / "starter.yml"


def init(name: str, as_json: bool) -> None:
    environment = Environment(Path(name) if "/" in name else INVENTORIES / name)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,49}", Path(name).name):
        raise BadInput(f"{name!r} cannot name an environment.\n  Use up to 50 letters, digits and hyphens.")
    if environment.file.exists():
        raise BadInput(f"{environment.file} exists already.\n  Edit it, or choose another name.")
    environment.folder.mkdir(parents=True, exist_ok=True)
    label = re.sub("[^a-z0-9]+", "-", environment.name.lower()).strip("-")
    environment.file.write_text(_STARTER.read_text().replace("NAME.test", f"{label}.test"))
    editor_schema.refresh(environment)
    written = [str(environment.file), str(environment.folder / editor_schema.SHIPPED.name)]
    if not Path("ansible.cfg").exists():
        # With no default inventory, since a forgotten -i must not reach production.
        Path("ansible.cfg").write_text(re.sub(r"(?m)^inventory = .*\n", "", (COLLECTION / "ansible.cfg").read_text()))
        written.append("ansible.cfg")
    if as_json:
        print_json({"written": written})
    else:
        results.print(f"Wrote {', '.join(written)}.\nEdit the first, then: dmsctl apply -e {environment.handle}")


def validate(environment: Environment, as_json: bool) -> int:
    try:
        problems, report = (
            [],
            f"{environment.file} is valid: {counted(len(environment.topology.hosts), 'host')}.",
        )
    except InvalidFile as invalid:
        problems, report = invalid.problems, str(invalid)
    if as_json:
        listed = [{"file": str(environment.file), **asdict(problem)} for problem in problems]
        print_json({"valid": not problems, "problems": listed})
    else:
        results.print(report)
    return BadInput.exit_code if problems else 0


def show(environment: Environment, as_json: bool) -> None:
    shown = _filled_in(environment.topology)
    if as_json:
        print_json(shown)
    else:
        yaml.dump(shown, sys.stdout, yaml.CSafeDumper, sort_keys=False, allow_unicode=True, default_flow_style=None)


def show_flows(environment: Environment, as_json: bool) -> None:
    listed = flows(environment.topology)
    if as_json:
        print_json({"flows": [*map(asdict, listed)]})
        return
    ports: dict[tuple[str, ...], list[str]] = {}
    for flow in listed:
        direction = "by proxy" if flow.through_proxy else flow.direction
        ports.setdefault((direction, flow.source, flow.destination, flow.purpose), []).append(
            f"{flow.port}/{flow.protocol}"
        )
    rows = [
        ("Direction", "From", "To", "Ports", "For"),
        *((*key[:3], " ".join(found), key[3]) for key, found in ports.items()),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:  # not a table that wraps, since this goes into a ticket
        results.print(
            "  ".join(map(str.ljust, row, widths, strict=True)).rstrip(), style="bold" if row is rows[0] else None
        )


def _filled_in(topology: Topology) -> dict[str, Any]:
    platform = topology.platform
    every = platform.model_dump()
    shown = {key: every[key] for key in ("provider", "domain", "protected", "operators", "site", platform.provider)}
    shown["hosts"] = {
        name: {
            "fqdn": host.fqdn,
            **host.entry.model_dump(exclude={"count"}, exclude_defaults=True),
            "services": host.entry.services,
            "public": host.entry.public,
            "volume": host.entry.volume,
            "memory": host.memory,
        }
        for name, host in topology.hosts.items()
    }
    if "kerberos" in topology.services:
        shown["kerberos"] = {**every["kerberos"], "realm": topology.realm}
    if "ckan" in topology.services:
        settings = {
            key: "(hidden)" if isinstance(value, str) and is_confidential(key) else value
            for key, value in every["ckan"]["settings"].items()
        }
        shown |= {
            "ckan": {**every["ckan"], "admin_email": topology.ckan_admin_email, "settings": settings},
            "solr": every["solr"],
            "java": every["java"],
        }
    if "namenode" in topology.services:
        shown |= {"hdfs": {**every["hdfs"], "replication": topology.replication}, "java": every["java"]}
    for site in topology.sites.values():
        shown[site.section] = {**shown.get(site.section, every[site.section]), "hostname": site.hostname}
    if "monitoring" in topology.services:
        _fill_in_receivers(shown["monitoring"], topology)
    if titles := organizations(topology):
        shown["project"] = platform.project
        shown["organizations"] = {
            name: {"title": title or name, "quota": quota_of(topology, name)} for name, title in titles.items()
        }
    if platform.users:
        shown["users"] = {
            name: {
                **every["users"][name],
                "name": user.name or name,
                "quota": user.quota or platform.hdfs.home_quota,
                "organizations": {platform.project: "member", **user.organizations},
            }
            for name, user in platform.users.items()
        }
    if platform.collections:
        paths = topology.collection_paths
        shown["collections"] = {name: {**entry, "path": paths[name]} for name, entry in every["collections"].items()}
    shown |= {key: every[key] for key in ("institution", "streams") if every[key]}
    if platform.backup:
        shown |= {"backup": every["backup"], "restic": every["restic"]}
    return shown


def _fill_in_receivers(monitoring: dict[str, Any], topology: Topology) -> None:
    if mail := alert_mail(topology):
        monitoring["mail"] = {**mail.model_dump(), "to": recipients(topology)}
    for hook in filter(None, [*monitoring["webhooks"].values(), monitoring["heartbeat"]]):
        hook["url"] = re.sub(r"^(https://[^/?]+)[/?].+", r"\1/(hidden)", hook["url"])  # the rest may be a token
