"""The file's organizations and people in CKAN, each linked to their identity in the platform's Keycloak."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from ckan import model
from ckan.lib import search
from ckanext.dms.steps import Step, differing
from ckanext.dms_oauth2 import accounts, settings


def linked(prefix: str) -> dict[str, accounts.User]:
    """Return the accounts of the platform's people, by their names in the directory."""
    subjects = {user: accounts.link_of(user).get("subject", "") for user in model.Session.query(model.User)}
    return {subject.removeprefix(prefix): user for user, subject in subjects.items() if subject.startswith(prefix)}


def has_access(user: accounts.User) -> bool:
    return bool(user.state == "active" or accounts.link_of(user).get("roles"))


def steps(wanted: dict[str, Any]) -> Iterator[Step]:
    people, prefix = wanted["accounts"], wanted["subject_prefix"]
    ours = linked(prefix)
    # First, so that no refusal further down leaves someone with access.
    yield from [
        Step({f"CKAN account {user.name}": "disable"}, partial(accounts.close, user))
        for name, user in ours.items()
        if name not in people and has_access(user) and not accounts.link_of(user).get("institution")
    ]
    for name, title in wanted["organizations"].items():
        yield from _organization_steps(name, title)
    listing = Listing(people, prefix, ours)

    def update() -> None:
        if strangers := listing.update():
            commands = "".join(f"\n  ckan oauth2 link {name} {prefix}{name}" for name in strangers[:5])
            sys.exit(
                f"CKAN has other accounts named {', '.join(strangers)}. Choose other names under users or, "
                f"where it is the same person, run this on CKAN's host:{commands}"
            )

    if listing.due:
        changes = {f"CKAN account {name}": "update" if name in ours else "create" for name in listing.due}
        yield Step(changes, update, {f"CKAN account {name}": found for name, found in listing.due.items()})


def _organization_steps(name: str, title: str | None) -> Iterator[Step]:
    # Not organization_create: an operator's schema may insist on fields that the file does not have.
    found = model.Group.by_name(name)
    if found and not found.is_organization:
        sys.exit(f"CKAN has a group named {name}, so no organization can be.\n  Rename one of them.")

    def update() -> None:
        organization = found or model.Group(name=name, title=name, type="organization", is_organization=True)
        organization.title, organization.state = title or organization.title, "active"
        organization.save()
        # Each dataset's entry in the index has a copy of the title.
        if datasets := [row.id for row in model.Session.query(model.Package.id).filter_by(owner_org=organization.id)]:
            search.rebuild(package_ids=datasets)

    resource = f"organization {name}"
    if not found:
        yield Step({resource: "create"}, update)
    elif differences := differing(found, {"state": "active", "title": title or found.title}):
        yield Step({resource: "update"}, update, {resource: differences})


class Listing:
    """People as they should be, beside their accounts as they are."""

    def __init__(
        self, people: dict[str, Any], prefix: str, ours: dict[str, accounts.User], are_the_institutions: bool = False
    ) -> None:
        self._people, self._prefix, self._ours = people, prefix, ours
        # With no people there may be no provider.
        self._marks = {"issuer": settings.issuer(), "institution": are_the_institutions or None} if people else {}
        self._users = model.Session.query(model.User).all()
        self._ids = dict(model.Session.query(model.Group.name, model.Group.id).filter_by(is_organization=True).all())
        members = model.Session.query(model.Member).filter_by(table_name="user", state="active")
        self._capacities = {(member.table_id, member.group_id): member.capacity for member in members}
        listed = {user for name, user in ours.items() if name in people}
        others = (user for user in self._users if user.is_active and user not in listed)
        self._others_addresses = {user.email.lower() for user in others if user.email}
        differences = {name: self._differences(name) if name in ours else [] for name in people}
        self.due = {name: found for name, found in differences.items() if found or name not in ours}

    def _differences(self, name: str) -> list[str]:
        user, person = self._ours[name], self._people[name]
        roles = {self._ids.get(organization): role for organization, role in person["roles"].items()}
        email = None if (person["email"] or "").lower() in self._others_addresses else person["email"]
        link = accounts.link_of(user)
        held = {organization: self._capacities.get((user.id, organization)) for organization in roles}
        return [
            *differing(
                user, {"state": "active", "fullname": person["name"], "email": email, "sysadmin": person["admin"]}
            ),
            *(key for key, value in self._marks.items() if link.get(key) != value),
            *([] if link.get("roles") == roles == held else ["roles"]),
        ]

    def update(self) -> list[str]:
        """In one transaction. Return those who are left out, since another account has their name."""
        ours = self._ours
        strangers = sorted({user.name for user in self._users} & {name for name in self.due if name not in ours})
        for name in self.due:  # two people may swap addresses
            if name in ours:
                ours[name].email = None
        model.Session.flush()
        for name in (name for name in self.due if name not in strangers):
            user, person = (
                ours.get(name) or accounts.create(name, settings.issuer(), self._prefix + name),
                self._people[name],
            )
            accounts.note(user, **self._marks)  # the issuer changes with Keycloak's name
            accounts.describe(user, person["name"], person["email"])
            accounts.reopen(user)
            accounts.grant(user, person["roles"], person["admin"])
            user.sysadmin = person["admin"]
        model.Session.commit()
        return strangers
