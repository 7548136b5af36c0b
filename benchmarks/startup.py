"""The commands that need only the file: how soon they answer, and how that grows with the file."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

import yaml

from benchmarks.comparison import Comparison, cost_of, medians, seconds_of, wait_for_quiet

_INVENTORIES = Path(__file__).parent.parent / "inventories"
_SIZES = ((100, 500), (300, 1500), (1000, 5000))
"""DataNodes and users."""
_VIEWS = "'access_groups', 'accounts', 'collections', 'groups', 'home_quotas', 'passwords', 'policies', 'targets'"


def compare(scratch: Path) -> Iterator[Comparison]:
    # Without compiled files, a checkout is slower than any installation.
    subprocess.run([sys.executable, "-m", "compileall", "-q", _INVENTORIES.parent / "cli"], check=True)
    small = shutil.copytree(_INVENTORIES / "small", scratch / "small", ignore=shutil.ignore_patterns("*.id", "*.vault"))
    subprocess.run(["dmsctl", "secret", "set", "a", "-e", small], input=b"b", capture_output=True, check=True)
    commands = {
        "`dmsctl --help`": (5, "dmsctl", "--help"),
        "`dmsctl validate`, small": (5, "dmsctl", "validate", "-e", small),
        "`dmsctl validate`, reference": (5, "dmsctl", "validate", "-e", _INVENTORIES / "reference"),
        "`dmsctl show`, reference": (5, "dmsctl", "show", "-e", _INVENTORIES / "reference"),
        "`dmsctl secret get`": (8, "dmsctl", "secret", "get", "a", "-e", small),  # it loads Ansible Vault
        "`dms-transfer --help`": (5, "dms-transfer", "--help"),
    }
    wait_for_quiet()
    took = medians(
        {
            "import": partial(seconds_of, sys.executable, "-c", "import typer, rich"),
            **{name: partial(seconds_of, *command) for name, (_, *command) in commands.items()},
        }
    )
    for name, (at_most, *_) in commands.items():
        yield Comparison(name, took[name], "`import typer, rich`", took["import"], at_most)


def growth(scratch: Path) -> Iterator[Comparison]:
    """Each size against the one before, since from the smallest on, start-up would hide a square."""
    view = f"msg={{{{ lookup('dms.platform.view', {_VIEWS}) | length }}}}"
    commands = {
        "`validate`": ("dmsctl", "validate", "-e"),
        "`validate`, every entry wrong": ("dmsctl", "validate", "-e"),
        "`show`": ("dmsctl", "show", "-e"),
        "`ansible-inventory --graph`": ("ansible-inventory", "--graph", "-i"),
        "`ansible-inventory --list`": ("ansible-inventory", "--list", "-i"),
        "A task that reads the views": ("ansible", "admin", "-m", "debug", "-a", view, "-i"),
    }
    for name, command in commands.items():
        wrong = name.endswith("wrong")
        costs = [cost_of([*command, _environment(scratch, *size, wrong)], 2 * wrong) for size in _SIZES]
        for (few, _), (many, users), before, after in zip(_SIZES, _SIZES[1:], costs, costs[1:], strict=False):
            measure, peer, factor = f"{name}, {many:,} DataNodes and {users:,} users", f"{few} DataNodes", many / few
            yield Comparison(f"{measure}: CPU", after[0], peer, before[0], round(factor, 1))
            yield Comparison(f"{measure}: memory", after[1], peer, before[1], round(factor, 1), " MB")


def _environment(scratch: Path, datanodes: int, users: int, wrong: bool) -> Path:
    """Static hosts have an entry each, and so make the longest file."""
    hosts: dict[str, Any] = {
        "admin": {"services": ["kerberos", "keycloak", "ranger", "monitoring"]},
        "nn": {"services": ["namenode"]},
        **{f"dn-{n}": {"services": ["datanode"], "availability_zones": f"rack-{n // 20}"} for n in range(datanodes)},
    }
    for number, entry in enumerate(hosts.values()):
        entry |= {"address": str(IPv4Address("198.18.0.1") + number), "memory": "64" if wrong else "64 GB"}
    email, team, user = ("emial", "tem", "usr") if wrong else ("email", "team", "user")
    teams = users // 10
    platform = {
        "provider": "static",
        "domain": "large.test",
        "hosts": hosts,
        "organizations": {f"team{n}": {"title": f"Team {n}"} for n in range(teams)},
        "users": {
            f"user{n}": {email: f"user{n}@example.org", "organizations": {f"{team}{n % teams}": "editor"}}
            for n in range(users)
        },
        "collections": {f"set{n}": {"write": [f"{team}{n}"], "read": [f"{user}{n}"]} for n in range(teams)},
    }
    (folder := scratch / str(datanodes)).mkdir(exist_ok=True)
    (folder / "platform.yml").write_text(yaml.dump(platform, Dumper=yaml.CSafeDumper, sort_keys=False))
    return folder
