"""What the number of users, and of collections, costs a run that changes nothing."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from benchmarks.comparison import Comparison, medians, seconds_of, wait_for_quiet

_ORGANIZATIONS = ("computing-centre", "wildfires", "urban-air")


def _users(count: int) -> dict[str, Any]:
    return {
        f"user{number}": {
            "name": f"User {number}",
            "email": f"user{number}@example.org",
            "organizations": {_ORGANIZATIONS[number % 3]: "editor"},
        }
        for number in range(count)
    }


def _collections(count: int) -> dict[str, Any]:
    rules = {"read": ["consortium"], "quota": "10 GB", "snapshots": {"every": "1 day"}}
    return {f"set{number}": {**rules, "write": [_ORGANIZATIONS[number % 3]]} for number in range(count)}


def _apply_with(folder: Path, **sections: Any) -> float:
    file = folder / "platform.yml"
    file.write_text(json.dumps(yaml.safe_load(file.read_text()) | sections))
    apply = partial(seconds_of, "dmsctl", "apply", "-e", folder)
    apply()
    wait_for_quiet()
    return medians({"apply": apply})["apply"]


def compare(folder: Path) -> list[Comparison]:
    # No turns, since what leaves the file stays in the services.
    few = _apply_with(folder, users=_users(10), collections=_collections(2))
    many_collections = _apply_with(folder, collections=_collections(200))
    many_users = _apply_with(folder, users=_users(1000), collections=_collections(2))
    return [
        Comparison("No change, 200 collections", many_collections, "2 collections", few, at_most=1.5),
        Comparison("No change, 1,000 users", many_users, "10 users", few, at_most=1.5),
    ]
