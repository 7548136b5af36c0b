"""The mark on each host, and what follows from comparing the marks with the file.

There is no state file: the marks are how a later run knows what was taken out of the file.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from dmsctl.errors import BadInput
from dmsctl.services import TABLE

FORMAT = 1

Members = dict[str, dict[str, Any]]
Marks = Mapping[str, Mapping[str, Any]]


def new_mark(
    environment_id: str, realm: str | None, values: Mapping[str, str], secrets: Iterable[str]
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "environment": environment_id,
        "realm": realm,
        "authority": _fingerprint(values),
        "secrets": sorted(set(secrets)),
    }


def _fingerprint(values: Mapping[str, str]) -> str:
    return hashlib.sha256(values.get("ca/certificate", "").encode()).hexdigest()


def refuse_other_secrets(marks: Marks, values: Mapping[str, str], vault: str) -> None:
    advice = "New ones would lock out users and void every token. Put the file back from version control."
    for host, mark in marks.items():
        if missing := [name for name in mark["secrets"] if name not in values]:
            lacking = f"lacks {', '.join(missing)}" if values else "is missing"
            raise BadInput(f"The platform exists on {host}, but {vault} {lacking}.\n  {advice}")
        if mark["authority"] != _fingerprint(values):
            raise BadInput(f"The platform on {host} was made with other secrets than those in {vault}.\n  {advice}")


def refuse_other_realm(marks: Marks, realm: str) -> None:
    for mark in marks.values():
        if mark["realm"] not in (None, realm):
            raise BadInput(
                f"The Kerberos realm is {mark['realm']}, and cannot become {realm}.\n"
                f"  Set kerberos.realm to {mark['realm']}."
            )


def leftovers(marks: Marks, wanted: Members) -> Members:
    """Return the hosts that have parts which the file no longer gives them, with only those parts."""
    found: Members = {}
    for witness, mark in marks.items():
        for name, member in mark["members"].items():
            # A host that is in the file speaks for itself; the others' marks may be older.
            if name == witness or name not in wanted:
                kept = wanted.get(name, {}).get("parts", [])
                if parts := [part for part in member["parts"] if part not in kept]:
                    found[name] = {**member, "parts": parts}
    return found


def _is_only_copy(part: str) -> bool:
    return TABLE[part].single and bool(TABLE[part].data)


def refuse_moves(left: Members, wanted: Members) -> None:
    homes = {part: name for name, member in wanted.items() for part in member["parts"]}
    for name, member in left.items():
        for part in member["parts"]:
            if _is_only_copy(part) and part in homes:
                raise BadInput(
                    f"{part} has its data on {name}, and the file puts it on {homes[part]}. apply moves no data.\n"
                    f"  Put it back, or give that data up first with dmsctl prune."
                )


def refuse_other_failover(marks: Marks, wanted: Members) -> None:
    """A majority of other JournalNodes would know nothing of HDFS's latest changes."""

    def running(members: Members, part: str) -> list[str]:
        return sorted(name for name, member in members.items() if part in member["parts"])

    for members in (mark["members"] for mark in marks.values()):
        for part in ("journalnode", "namenode") if running(members, "journalnode") else ():
            if running(members, part) != running(wanted, part):
                raise BadInput(
                    f"HDFS has failover, and its {part} hosts cannot change from {', '.join(running(members, part))}.\n"
                    "  Put them back. dmsctl rebuild replaces one that is lost."
                )
        old, new = running(members, "hdfs-cluster"), running(wanted, "hdfs-cluster")
        if old and new and old != new and running(wanted, "journalnode"):
            raise BadInput(f"{old[0]} has the state of collections and backups.\n  List it before {new[0]}.")


def refuse_empty_stand_ins(marks: Marks, wanted: Members, blank: Iterable[str]) -> None:
    """A new address must not quietly replace a host's data with nothing."""
    for name in blank:
        for member in (mark["members"][name] for mark in marks.values() if name in mark["members"]):
            kept = [part for part in member["parts"] if _is_only_copy(part)]
            if kept and member["address"] != wanted[name]["address"]:
                raise BadInput(
                    f"{name} has the data of {', '.join(kept)} at {member['address']}, "
                    f"and {wanted[name]['address']} is empty.\n"
                    "  Set the address back, or move the volume too."
                )


def with_leftovers(wanted: Members, left: Members) -> Members:
    """Until it is pruned, what left the file keeps its name and its way through the firewall."""
    members = {**left, **wanted}
    for name in wanted.keys() & left.keys():
        members[name] = {**wanted[name], "parts": [*wanted[name]["parts"], *left[name]["parts"]]}
    return dict(sorted(members.items()))


def losses(members: Members) -> list[dict[str, str]]:
    return [
        {"host": name, "service": part, "data": data}
        for name, member in members.items()
        for part in member["parts"]
        if (data := TABLE[part].data)
    ]
