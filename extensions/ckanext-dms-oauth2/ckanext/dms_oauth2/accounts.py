"""CKAN's accounts, and the identities that they are linked to. The caller commits.

It uses CKAN's model and not its actions, since those ask who the current user is while we are still finding out.
"""

import secrets
import time
from collections.abc import Mapping
from typing import Any

import sqlalchemy
from ckan import model
from ckanext.dms_oauth2 import logins

User = Any
_KEY = "oauth2"


class Refused(Exception):
    """With a message for the person."""


def link_of(user: User) -> dict[str, Any]:
    """Return issuer and subject, and what the provider gave the account. Only sysadmins can edit it."""
    return dict((user.plugin_extras or {}).get(_KEY) or {})


def note(user: User, **facts: Any) -> None:
    user.plugin_extras = {**(user.plugin_extras or {}), _KEY: {**link_of(user), **facts}}


def find(issuer: str, subject: str) -> User | None:
    linked = model.User.plugin_extras.contains({_KEY: {"issuer": issuer, "subject": subject}})
    return model.Session.query(model.User).filter(linked).one_or_none()


def create(name: str, issuer: str, subject: str) -> User:
    user = model.User(name=name, state="active")
    # With none, CKAN's own forms would fail. This is the hash of no password, and takes no time to make.
    user._password = f"$pbkdf2-sha512$25000${secrets.token_hex(11)}${secrets.token_hex(43)}"
    note(user, issuer=issuer, subject=subject)
    model.Session.add(user)
    model.Session.flush()
    return user


def link(user: User, issuer: str, subject: str) -> None:
    if (other := find(issuer, subject)) and other is not user:
        raise Refused(f"This identity has the account {other.name} already. An admin can unlink that one.")
    note(user, issuer=issuer, subject=subject)
    logins.end_all(user)


def unlink(user: User) -> None:
    grant(user, {}, sysadmin=False)
    user.plugin_extras = {key: value for key, value in user.plugin_extras.items() if key != _KEY}
    logins.end_all(user)


def describe(user: User, fullname: str | None, email: str | None) -> None:
    """An address that another account has is left out: it proves nothing, and CKAN allows it only once."""
    others = model.Session.query(model.User).filter(model.User.id != user.id, model.User.state == "active")
    taken = email and others.filter(sqlalchemy.func.lower(model.User.email) == email.lower()).count()
    user.fullname, user.email = fullname, None if taken else email


def grant(user: User, roles: Mapping[str, str], sysadmin: bool) -> None:
    """Give these roles, by organization, and take back the others that were given this way."""
    before = link_of(user)
    named = model.Group.name.in_([*roles]) | model.Group.id.in_([*before.get("roles", {})])
    given = {}
    for organization in model.Session.query(model.Group).filter(named, model.Group.is_organization):
        place = {"group_id": organization.id, "table_name": "user", "table_id": user.id}
        members = model.Session.query(model.Member).filter_by(**place, state="active").all()
        if role := roles.get(organization.name):
            member = members.pop() if members else model.Member(group=organization, **place)
            member.capacity = given[organization.id] = role
            model.Session.add(member)
        for member in members:
            member.state = "deleted"
    if sysadmin or before.get("sysadmin"):
        user.sysadmin = sysadmin
    note(user, roles=given, sysadmin=sysadmin)


def reopen(user: User) -> None:
    """CKAN keeps a deleted account's API tokens, and they must not come back with it."""
    if not user.is_active:
        close(user)
        user.state = "active"


def close(user: User) -> None:
    """End every way in. What the person made stays."""
    grant(user, {}, sysadmin=False)
    user.state = "deleted"
    note(user, not_before=int(time.time()))
    model.Session.query(model.ApiToken).filter_by(user_id=user.id).delete()
    logins.end_all(user)
