"""Mistakes in who the people are, and in where they sign in."""

from collections.abc import Iterator, Mapping

from dmsctl.model.problems import Finding, Unknown
from dmsctl.model.topology import Topology

OAUTH2 = "ckan.oauth2."

_ACCESS_KEYS = (
    *("hadoop.security.group.mapping", "dfs.namenode.inode.attributes.provider.class"),
    *("dfs.namenode.acls.enabled", "dfs.namenode.posix.acl.inheritance.enabled"),
)
_PROVIDER_KEYS = ("issuer", "authorization_endpoint", "token_endpoint", "profile_api_url", "discovery_url")
_CLIENT_KEYS = ("client_id", "client_secret")
_KEYCLOAK_ENDPOINT = "/protocol/openid-connect/auth"


def people_findings(topology: Topology) -> Iterator[Finding]:
    platform = topology.platform
    known = dict.fromkeys([platform.project, *platform.organizations])
    names_by_email: dict[str, str] = {}
    for name, user in platform.users.items():
        for unknown in (organization for organization in user.organizations if organization not in known):
            message = f"users.{name} is in {unknown}, which is not under organizations."
            yield ("users", name, "organizations", unknown), message, Unknown(unknown, known)
        if user.email and (first := names_by_email.setdefault(user.email.lower(), name)) != name:
            message = f"users.{name} has the same e-mail address as users.{first}."
            yield ("users", name, "email"), message, "CKAN allows one account for each address."


def sign_in_findings(topology: Topology) -> Iterator[Finding]:
    platform, has_keycloak = topology.platform, "keycloak" in topology.services
    for key in (key for key in _ACCESS_KEYS if has_keycloak and key in platform.hdfs.settings):
        advice = "Who may read what depends on it; take the line out."
        yield ("hdfs", "settings", key), f"hdfs.settings.{key} is set by the platform when it has keycloak.", advice
    if has_keycloak and "oauth2" in platform.ckan.plugins:
        yield ("ckan", "plugins"), "ckan.plugins has oauth2, but keycloak brings its own sign-in.", "Take it out."
    given = _oauth2_settings(topology)
    for path, problem, advice in _own_keycloak(given) if has_keycloak else _other_provider(given):
        yield ("ckan", "settings", OAUTH2 + path), problem, advice


def uses_our_plugin(topology: Topology) -> bool:
    return "keycloak" in topology.services or bool(_oauth2_settings(topology))


def _oauth2_settings(topology: Topology) -> dict[str, object]:
    ckan = topology.platform.ckan
    if "oauth2" in ckan.plugins and "keycloak" not in topology.services:
        return {}  # they are for ckanext-oauth2, which the operator has brought
    return {key.removeprefix(OAUTH2): value for key, value in ckan.settings.items() if key.startswith(OAUTH2)}


def _own_keycloak(given: Mapping[str, object]) -> Iterator[tuple[str, str, str]]:
    for key in given.keys() & {*_PROVIDER_KEYS, *_CLIENT_KEYS, "groups_claim"}:
        advice = "Take it out or, to use another provider, take keycloak out of the hosts."
        yield key, f"{OAUTH2}{key} is set, but CKAN signs in through the platform's Keycloak.", advice


def _other_provider(given: Mapping[str, object]) -> Iterator[tuple[str, str, str]]:
    if not given:
        return
    first = next(iter(given))
    for key in (key for key in _CLIENT_KEYS if key not in given):
        yield first, f"{OAUTH2}{key} is missing.", "Take it from the client that the provider has for CKAN."
    if "issuer" not in given and not str(given.get("authorization_endpoint")).endswith(_KEYCLOAK_ENDPOINT):
        yield first, f"{OAUTH2}issuer is missing.", "Only Keycloak's endpoints can stand in for it."
    for key in given.keys() & _PROVIDER_KEYS:
        if not str(given[key]).startswith("https://"):
            yield key, f"{OAUTH2}{key} is not an https:// URL.", "Tokens and the client's secret travel there."
