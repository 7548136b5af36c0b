"""Mistakes in the institution's sign-in that no single value shows."""

from collections.abc import Iterator

from dmsctl.model.problems import Finding, Unknown
from dmsctl.model.topology import Topology


def findings(topology: Topology) -> Iterator[Finding]:
    platform = topology.platform
    if not (institution := platform.institution):
        return
    if bool(institution.issuer) == bool(institution.saml_metadata):
        advice = "Give issuer for OpenID Connect, or saml_metadata for SAML."
        yield ("institution",), "institution must name one provider.", advice
    elif institution.issuer and not institution.client_id:
        advice = "Take it from the client that the provider has for this platform."
        yield ("institution", "client_id"), "institution.client_id is missing.", advice
    if institution.issuer and institution.confirm_every >= institution.unconfirmed_for:
        message = "institution.unconfirmed_for would end before the provider is asked again."
        yield ("institution", "unconfirmed_for"), message, "Make it longer than confirm_every."
    known = dict.fromkeys([platform.project, *platform.organizations])
    for name in (name for name in institution.organizations if name not in known):
        message = f"institution.organizations has {name}, which is not under organizations."
        yield ("institution", "organizations", name), message, Unknown(name, known)
    for name in institution.people.keys() & platform.users.keys():
        message = f"institution.people has {name}, who is under users."
        yield ("institution", "people", name), message, "A name is either the institution's or the file's."
