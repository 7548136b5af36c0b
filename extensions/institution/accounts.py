"""The institution's people in the directory and the KDC. An entry holds all that is known of its person."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from ...plugins.module_utils import directory as ldap
from ...plugins.module_utils.directory import Directory, Entry
from ...plugins.module_utils.process import Refusal, run
from ...plugins.module_utils.roster import POLICY
from .rules import Person


@dataclass(frozen=True)
class Kdc:
    server: str
    principal: str
    keytab: str
    realm: str

    def _ask(self, *command: str, but: str | None = None) -> bool:
        """Return False for the one refusal that is expected."""
        login = ("-s", self.server, "-p", self.principal, "-k", "-t", self.keytab)
        done = run("kadmin", *login, *command, check=False, timeout=30)
        if done.returncode and not (but and but in done.stderr):
            raise Refusal(f"The KDC refused {command[0]}: {' '.join(done.stderr.split())}")
        return not done.returncode

    def has(self, name: str) -> bool:
        return self._ask("get_principal", name, but="Principal does not exist")

    def set(self, name: str, state: str, is_new: bool) -> None:
        """It has a random key until its person chooses a password."""
        options = ("-policy", POLICY, "+requires_preauth", "+allow_tix" if state == "open" else "-allow_tix", name)
        if is_new or not self._ask("modify_principal", *options, but="Principal does not exist"):
            self._ask("add_principal", "-randkey", *options, but="already exists")


class Accounts:
    """The directory as it is now."""

    def __init__(self, directory: Directory, kdc: Kdc, locked_out: str) -> None:
        self._directory, self._kdc, self._locked_out = directory, kdc, locked_out
        self._entries = directory.entries()
        self.people = {entry["uid"][0]: _person_in(entry) for entry in self._entries.values() if ldap.RECORD in entry}

    def is_taken(self, name: str) -> bool:
        """A principal that was made by hand has no entry, but may own files."""
        return ldap.person_dn(name) in self._entries or self._kdc.has(name)

    def keep(self, person: Person) -> None:
        """The entry comes first, so that access ends while the KDC is down, and so that the name is ours."""
        self._write(person)
        if person.principal != (state := "locked" if person.closed else "open"):
            self._kdc.set(person.name, state, is_new=not (person.principal or person.closed))
            self._write(replace(person, principal=state))

    def _write(self, person: Person) -> None:
        wanted = {
            **ldap.person(person.name, person.full_name or person.name, person.email),
            **ldap.access(person.name, None if person.closed else self._kdc.realm),
            ldap.RECORD: [json.dumps(asdict(person))],
        }
        before = self._entries.get(name := ldap.person_dn(person.name), {})
        if differing := ldap.differences(before, wanted):
            self._directory.write(name, differing, exists=bool(before))
        self._entries[name], self.people[person.name] = wanted, person

    def group(self, organizations: Mapping[str, Mapping[str, str]]) -> None:
        """Give each open account its organizations. Members from the file stay as they are."""
        wanted: dict[str, set[str]] = {}
        for name in self.people:
            for group in organizations.get(name, [self._locked_out]):
                wanted.setdefault(group, set()).add(ldap.person_dn(name))
        ours = {*map(ldap.person_dn, self.people)}
        for name, entry in self._entries.items():
            if name.endswith(f",{ldap.GROUPS}"):
                has, needs = ours.intersection(entry["member"]), wanted.get(entry["cn"][0], set())
                self._directory.move_members(name, needs - has, has - needs)


def _person_in(entry: Entry) -> Person:
    record = json.loads(entry[ldap.RECORD][0])
    return Person(**{**record, "groups": tuple(record.get("groups", ()))})
