"""The host's half of the site_checks action."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..module_utils.host import Host, execute
from ..module_utils.site_probes import problems

DOCUMENTATION = """
module: site_checks
short_description: Try the site's proxy, mirror, resolvers, time servers and mail server from this host
description: It changes nothing, and returns what does not work.
"""

_ARGUMENTS = {
    "checks": {"required": True, "no_log": True},
    "authorities": {"default": ""},
    "resolvers": {"type": "list", "elements": "str", "default": []},
}


def check(host: Host) -> dict[str, Any]:
    in_force = file.read_text().split() if (file := Path("/etc/resolv.conf")).exists() else []
    resolves = {*host.params["resolvers"]} <= {*in_force}
    return {"problems": problems(json.loads(host.params["checks"]), host.params["authorities"], resolves)}


if __name__ == "__main__":
    execute(check, _ARGUMENTS, reads_only=True)
