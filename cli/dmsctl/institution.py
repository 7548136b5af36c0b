"""The institution's provider and what its claims give, as Keycloak and the registrar need them."""

from typing import Any

from dmsctl import people
from dmsctl.model.names import RESERVED, RESERVED_PREFIXES
from dmsctl.model.sections.people import ROLES
from dmsctl.model.topology import Topology

CLIENT_SECRET = "institution/client-secret"

_USUAL_CLAIMS = {
    "oidc": {"subject": None, "username": "preferred_username", "name": "name", "email": "email", "groups": "groups"},
    "saml": {
        "subject": None,
        "username": "urn:oid:1.3.6.1.4.1.5923.1.1.1.6",  # eduPersonPrincipalName
        "name": "urn:oid:2.16.840.1.113730.3.1.241",  # displayName
        "email": "urn:oid:0.9.2342.19200300.100.1.3",  # mail
        "groups": "urn:oid:1.3.6.1.4.1.5923.1.1.1.7",  # eduPersonEntitlement
    },
}


def provider(topology: Topology) -> dict[str, Any]:
    institution = topology.platform.institution
    assert institution
    scopes = dict.fromkeys(["openid", *" ".join(institution.scopes).split()])
    return {
        **institution.model_dump(include={"title", "client_id"}),
        "protocol": "oidc" if institution.issuer else "saml",
        "url": institution.url,
        "scope": " ".join(scopes),
    }


def rules(topology: Topology) -> dict[str, Any]:
    platform, institution = topology.platform, topology.platform.institution
    assert institution
    grants = [
        {"organization": organization, "role": role, "groups": roles[role]}
        for organization, roles in institution.organizations.items()
        for role in ROLES
        if role in roles
    ]
    return {
        **institution.model_dump(include={"entitled", "confirm_every", "unconfirmed_for"}),
        "provider": institution.url,
        "claims": _USUAL_CLAIMS[provider(topology)["protocol"]] | institution.claims.model_dump(exclude_none=True),
        "project": platform.project,
        "grants": grants,
        "disabled": [name for name, member in institution.people.items() if member.disabled],
        "usual_quota": platform.hdfs.home_quota * topology.replication,
        "quotas": {
            name: found.quota * topology.replication for name, found in institution.people.items() if found.quota
        },
        "reserved": sorted({*RESERVED, *people.organizations(topology)}),
        "reserved_prefixes": RESERVED_PREFIXES,
    }
