"""The file's organizations and people in CKAN, each linked to their identity in the platform's Keycloak."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from ckan import model
from ckan.lib import search
from ckanext.dms.steps import Step
from ckanext.dms_oauth2 import accounts, settings


def steps(wanted: dict[str, Any]) -> Iterator[Step]:
    people, prefix = wanted["accounts"], wanted["subject_prefix"]
    users = model.Session.query(model.User).all()
    subjects = {user: accounts.link_of(user).get("subject", "") for user in users}
    ours = {subject.removeprefix(prefix): user for user, subject in subjects.items() if subject.startswith(prefix)}
    # First, so that no refusal further down leaves someone with access.
    yield from [
        Step({f"CKAN account {user.name}": "disable"}, partial(accounts.close, user))
        for name, user in ours.items()
        if name not in people and (user.state == "active" or accounts.link_of(user).get("roles"))
    ]
    for name, title in wanted["organizations"].items():
        yield from _organization_steps(name, title)
    yield from _account_steps(people, prefix, ours)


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

    if not found or found.state != "active" or title not in (None, found.title):
        yield Step({f"organization {name}": "update" if found else "create"}, update)


def _account_steps(people: dict[str, Any], prefix: str, ours: dict[str, accounts.User]) -> Iterator[Step]:
    """One step and one transaction for all."""
    users = model.Session.query(model.User).all()
    ids = dict(model.Session.query(model.Group.name, model.Group.id).filter_by(is_organization=True).all())
    members = model.Session.query(model.Member).filter_by(table_name="user", state="active")
    capacities = {(member.table_id, member.group_id): member.capacity for member in members}
    listed = {user for name, user in ours.items() if name in people}
    others_addresses = {user.email.lower() for user in users if user.email and user.is_active and user not in listed}

    def is_current(name: str, person: dict[str, Any]) -> bool:
        user, roles = ours[name], {ids.get(organization): role for organization, role in person["roles"].items()}
        email = None if (person["email"] or "").lower() in others_addresses else person["email"]
        link = accounts.link_of(user)
        return (
            (user.state, user.fullname, user.email, user.sysadmin) == ("active", person["name"], email, person["admin"])
            and (link["issuer"], link.get("roles")) == (settings.issuer(), roles)
            and all(capacities.get((user.id, organization)) == role for organization, role in roles.items())
        )

    due = [name for name, person in people.items() if name not in ours or not is_current(name, person)]
    strangers = sorted({user.name for user in users} & {name for name in due if name not in ours})

    def update_all() -> None:
        for name in due:  # two people may swap addresses
            if name in ours:
                ours[name].email = None
        model.Session.flush()
        for name in (name for name in due if name not in strangers):
            user, person = ours.get(name) or accounts.create(name, settings.issuer(), prefix + name), people[name]
            accounts.note(user, issuer=settings.issuer())  # it changes with Keycloak's name
            accounts.describe(user, person["name"], person["email"])
            accounts.reopen(user)
            accounts.grant(user, person["roles"], person["admin"])
            user.sysadmin = person["admin"]
        model.Session.commit()
        if strangers:
            commands = "".join(f"\n  ckan oauth2 link {name} {prefix}{name}" for name in strangers[:5])
            sys.exit(
                f"CKAN has other accounts named {', '.join(strangers)}. Choose other names under users or, "
                f"where it is the same person, run this on CKAN's host:{commands}"
            )

    if due:
        yield Step({f"CKAN account {name}": "update" if name in ours else "create" for name in due}, update_all)
