"""What the number of users costs a run that changes nothing."""

from functools import partial
from pathlib import Path

import yaml

from benchmarks.comparison import Comparison, medians, seconds_of, wait_for_quiet


def _apply_with(count: int, folder: Path) -> float:
    platform = yaml.safe_load((file := folder / "platform.yml").read_text())
    organizations = list(platform["organizations"])
    platform["users"] = {
        f"user{number}": {
            "name": f"User {number}",
            "email": f"user{number}@example.org",
            "organizations": {organizations[number % len(organizations)]: "editor"},
        }
        for number in range(count)
    }
    file.write_text(yaml.safe_dump(platform, sort_keys=False))
    apply = partial(seconds_of, "dmsctl", "apply", "-e", folder)
    apply()
    wait_for_quiet()
    return medians({"apply": apply})["apply"]


def compare(folder: Path) -> list[Comparison]:
    # No turns, since those who leave the file stay in every service, disabled.
    few, many = (_apply_with(count, folder) for count in (10, 1000))
    return [Comparison("`dmsctl apply`, no change, 1,000 users", many, "10 users", few, at_most=1.5)]
