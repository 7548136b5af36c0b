#!/usr/bin/python3
"""Puts the lines of a hosts file at the top of /etc/hosts, in place of those that it put there before.

A line of the host's own that has one of these names is set aside, and comes back when the name goes.
"""

import sys
from pathlib import Path

OURS = " # dmsctl"
SET_ASIDE = "# set aside by dmsctl: "


def merge(current: str, platform: str) -> str:
    lines = [line + OURS for line in platform.splitlines()]
    names = {name for line in platform.splitlines() for name in line.split()[1:]}
    for line in current.splitlines():
        if line.endswith(OURS):
            continue
        line = line.removeprefix(SET_ASIDE)
        address, *aliases = line.partition("#")[0].split() or [""]
        if names.isdisjoint(aliases):
            lines.append(line)
            continue
        lines.append(SET_ASIDE + line)
        if others := [alias for alias in aliases if alias not in names]:
            lines.append(" ".join([address, *others]) + OURS)
    return "".join(f"{line}\n" for line in lines)


if __name__ == "__main__":
    hosts, draft = Path("/etc/hosts"), Path("/etc/.hosts.dms")
    draft.write_text(merge(hosts.read_text(), Path(sys.argv[1]).read_text()))
    draft.replace(hosts)
