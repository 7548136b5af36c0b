"""The ckan.oauth2 keys."""

from typing import Any

import ckan.plugins.toolkit as toolkit
from ckan.exceptions import CkanConfigurationException

_PREFIX = "ckan.oauth2."
_KEYCLOAK_ENDPOINT = "/protocol/openid-connect/auth"
_DEFAULTS = {
    **dict.fromkeys(("issuer", "discovery_url", "authorization_endpoint", "token_endpoint", "profile_api_url"), ""),
    **dict.fromkeys(("client_id", "client_secret", "audience", "groups_prefix", "sysadmin_group"), ""),
    "scope": "openid profile email",
    "profile_api_user_field": "preferred_username",
    "profile_api_fullname_field": "name",
    "profile_api_mail_field": "email",
    "groups_claim": "groups",
    "login_hours": "12",
}


def declare(declaration: Any) -> None:
    for name, default in _DEFAULTS.items():
        declaration.declare(_PREFIX + name, default)


def setting(name: str) -> str:
    return str(toolkit.config[_PREFIX + name] or "")


def issuer() -> str:
    if named := setting("issuer"):
        return named
    if (endpoint := setting("authorization_endpoint")).endswith(_KEYCLOAK_ENDPOINT):
        return endpoint.removesuffix(_KEYCLOAK_ENDPOINT)
    raise CkanConfigurationException(f"Set {_PREFIX}issuer.")
