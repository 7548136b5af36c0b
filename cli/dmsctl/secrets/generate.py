"""Which secrets an environment needs, and how each is first made."""

import base64
import os
import re
import secrets
import time
from collections.abc import Mapping
from datetime import UTC, datetime

import jwt

from dmsctl import people
from dmsctl.errors import BadInput
from dmsctl.model.problems import Refused
from dmsctl.model.topology import Topology
from dmsctl.model.values import parse_text
from dmsctl.secrets import authority
from dmsctl.secrets.service_keys import SEED, ServiceKeys, has_generations
from dmsctl.secrets.store import ROTATION_VARIABLE
from dmsctl.secrets.unfinished import NOTE
from dmsctl.services import STORE_PASSWORD, TABLE

BACKUP_PASSWORD = "backup/password"

_TOKENS = ("ckan/api-token", "ckan/xloader-token")
_REPLACEABLE = {f"{service}/admin-password" for service in ("atlas", "ckan", "kerberos", "keycloak", "ranger")}
_RANGER_PASSWORD = r"""(?=.*[A-Z])(?=.*[a-z])(?=.*[0-9])(?!.*["'`\\$])[!-~]+"""
_WEBHOOK_SECRET = r"whsec_([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)?"
_PASSWORDS = {name for row in TABLE.values() for name in row.passwords}
_LASTING = {*_PASSWORDS, BACKUP_PASSWORD} - _REPLACEABLE
# Services send these to each other in headers and URLs, and read some from files in which nothing can be quoted.
_BETWEEN_SERVICES = {name for name in _PASSWORDS - _REPLACEABLE if not name.startswith("ckan/")}


def lasting_names(topology: Topology) -> list[str]:
    """Return the secrets that cannot be made again without breaking a platform that exists."""
    parts = {part for host in topology.hosts.values() for part in host.parts}
    passwords = sorted(name for part in parts for name in TABLE[part].passwords)
    return ["ca/key", "ca/certificate", *passwords, *(_TOKENS if "ckan" in parts else ())]


def fill(values: dict[str, str], topology: Topology, environment_id: str, names: Mapping[str, list[str]]) -> None:
    """Add what is missing. `names` has the names that each host's certificate must cover."""
    if "ca/key" not in values:
        made = authority.new_authority(environment_id)
        values["ca/key"], values["ca/certificate"] = made.key, made.certificate
        values["ca/truststore"] = authority.java_truststore(made, STORE_PASSWORD)
    for name in lasting_names(topology):
        if name not in values:
            values[name] = _ckan_token(values["ckan/token-secret"]) if name in _TOKENS else new_password(name)
    for user in topology.platform.users:
        if people.password_name(user) not in values:
            values[people.password_name(user)] = people.first_password(values, user)
    for name in topology.webhook_secrets.values():
        values.setdefault(name, f"whsec_{base64.b64encode(secrets.token_bytes(30)).decode()}")
    for name in topology.stream_secrets.values():
        values.setdefault(name, new_password(name))
    # What only falls due with time waits for an apply, since a rotation changes nothing else.
    now = datetime.fromtimestamp(0 if ROTATION_VARIABLE in os.environ else time.time(), UTC)
    if has_generations(values.get(SEED, "")):
        values[SEED] = str(ServiceKeys.of(values[SEED]).without_expired(now.timestamp()))
    for host, wanted in names.items():
        certificate = values.get(f"hosts/{host}/certificate")
        if not (certificate and authority.still_serves(certificate, wanted, now)):
            certify(values, host, wanted)


def certify(values: dict[str, str], host: str, names: list[str]) -> None:
    made = authority.issue(issuer := authority.Identity(values["ca/key"], values["ca/certificate"]), host, names)
    values[f"hosts/{host}/key"], values[f"hosts/{host}/certificate"] = made.key, made.certificate
    values[f"hosts/{host}/keystore"] = authority.java_keystore(made, issuer, STORE_PASSWORD)


def new_password(name: str) -> str:
    return ("Ra9" if name.startswith("ranger/") else "") + secrets.token_hex(20)


def _ckan_token(secret: str) -> str:
    # Made here and registered in CKAN afterwards, so that it never travels in a task's result.
    claims = {"jti": secrets.token_urlsafe(32), "iat": int(time.time()) - 3600}
    return jwt.encode(claims, jwt.Key.from_secret(secret, "HS256"), "HS256")


def check_settable(values: Mapping[str, str], name: str, value: str) -> None:
    if values.get(name) == value:
        return
    try:
        parse_text(value)
    except Refused as refused:
        raise BadInput(f"{name} {refused.predicate}.\n  {refused.advice}") from None
    user = re.fullmatch(people.password_name("(.+)"), name)
    if name in _TOKENS:
        _check_token(values, name, value)
    elif name.startswith(("ca/", "hosts/", "ssh/", NOTE)) or (name in _LASTING and name in values):
        raise BadInput(f"{name} belongs to the platform, and replacing it would break what depends on it.")
    elif (name in _PASSWORDS or user) and (len(value) < 8 or not value.isprintable() or len(value.encode()) > 200):
        raise BadInput(f"{name} must be one line of 8 to 200 characters.")
    elif name in _BETWEEN_SERVICES and not re.fullmatch("[A-Za-z0-9]{16,}", value):
        raise BadInput(f"{name} must be 16 or more ASCII letters and digits.\n  Left unset, it is generated.")
    elif name.startswith("ranger/") and name in _PASSWORDS and not re.fullmatch(_RANGER_PASSWORD, value):
        raise BadInput(
            f"{name} is not a password that Ranger takes.\n"
            "  Use a capital, a small letter and a digit, in ASCII, with no space, quote, backslash or $."
        )
    elif re.fullmatch("webhooks/.+/secret", name) and not re.fullmatch(_WEBHOOK_SECRET, value):
        raise BadInput(f"{name} must be whsec_ and then 24 or more bytes in base64.")
    elif re.fullmatch("streams/.+/token", name) and not re.fullmatch("[!-~]{16,200}", value):
        raise BadInput(f"{name} must be 16 to 200 ASCII characters, with no space.")
    elif user and value.lower() == user[1]:
        raise BadInput(f"{name} must not be the user's name.")


def _check_token(values: Mapping[str, str], name: str, token: str) -> None:
    try:
        key = jwt.Key.from_secret(values["ckan/token-secret"], "HS256")
        jwt.decode(token, key, ["HS256"], options={"require": ["jti"]})
    except KeyError, jwt.InvalidTokenError:
        raise BadInput(f"{name} must be a token of this environment's CKAN.\n  Make one on admin's page.") from None
