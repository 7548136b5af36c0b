"""From what the provider says about a person to their account."""

import hashlib

from ckan import model
from ckan.lib.munge import munge_name
from ckanext.dms_oauth2 import accounts
from ckanext.dms_oauth2.provider import Claims
from ckanext.dms_oauth2.settings import issuer, setting

_ROLES = ("member", "editor", "admin")  # each may do more than the one before
_PAGES = ("activity", "edit", "logged_out", "logged_out_redirect", "login", "me", "new", "register", "reset", "search")


def account_for(claims: Claims) -> accounts.User:
    user = accounts.find(issuer(), claims["sub"])
    if not user or _is_news(claims, user):
        # One request at a time, since a client's first ones may come together.
        model.Session.connection().exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext(%s))", (claims["sub"],))
        model.Session.expire_all()
        user = accounts.find(issuer(), claims["sub"]) or accounts.create(_free_name(claims), issuer(), claims["sub"])
        if _is_news(claims, user):
            _follow(claims, user)
        model.Session.commit()
    if not user.is_active or claims["iat"] < accounts.link_of(user).get("not_before", 0):
        raise accounts.Refused("This account is closed.")
    return user


def _is_news(claims: Claims, user: accounts.User) -> bool:
    """An older token must not bring back a role that a newer one took away."""
    return bool(user.is_active and claims["iat"] > accounts.link_of(user).get("seen", 0))


def _follow(claims: Claims, user: accounts.User) -> None:
    fullname, email = (claims.get(setting(f"profile_api_{field}_field")) for field in ("fullname", "mail"))
    accounts.describe(user, fullname or user.fullname, email or user.email)
    if claim := setting("groups_claim"):
        listed = claims.get(claim) or []  # Keycloak leaves an empty list out
        groups = {group.strip("/") for group in ([listed] if isinstance(listed, str) else listed)}
        admins = setting("sysadmin_group").strip("/")
        accounts.grant(user, roles_in(groups, setting("groups_prefix")), bool(admins) and admins in groups)
    accounts.note(user, seen=claims["iat"])


def roles_in(groups: set[str], prefix: str) -> dict[str, str]:
    prefix, found = prefix.lstrip("/"), []
    for group in (group for group in groups if group.startswith(prefix)):
        organization, _, role = group.removeprefix(prefix).strip("/").partition("/")
        if (role or "member") in _ROLES:
            found.append((organization, role or "member"))
    return dict(sorted(found, key=lambda pair: _ROLES.index(pair[1])))


def _free_name(claims: Claims) -> str:
    name = str(munge_name(str(claims.get(setting("profile_api_user_field")) or "user")))[:80]
    holder = model.User.get(name)  # by ID too, as all of CKAN looks people up
    if holder and not accounts.link_of(holder):
        raise accounts.Refused(
            f"CKAN has a local account named {name}. If it is yours, log in with its password, "
            "and link it under your settings. If not, ask an admin."
        )
    if holder or name in _PAGES:
        return f"{name}-{hashlib.sha256((issuer() + claims['sub']).encode()).hexdigest()[:8]}"
    return name
