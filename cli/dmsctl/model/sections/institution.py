"""The `institution` section: whose accounts count, and what their claims give them."""

from typing import Annotated

from dmsctl.model.names import AccountName, Title
from dmsctl.model.section import Section
from dmsctl.model.values import (
    DAY,
    HOUR,
    Flag,
    Line,
    Listed,
    MayBeEmpty,
    Period,
    Quota,
    ShortPeriod,
    matching,
    one_of,
)

ROLES = ("member", "editor", "admin")
"""Each may do more than the one before."""

Role = Annotated[str, one_of(ROLES, "role")]
ProviderUrl = Annotated[
    str,
    matching(
        r"https://[A-Za-z0-9.-]+(:[1-9][0-9]{0,3}|:[1-5][0-9]{4})?(/[!-~]*)?",
        "an https:// URL",
        "Take it from the provider.",
    ),
]
Groups = Annotated[list[Line], Listed]


class Claims(Section):
    """None stands for the protocol's usual one."""

    subject: Line | None = None
    username: Line | None = None
    name: Line | None = None
    email: Line | None = None
    groups: Line | None = None


class Member(Section):
    disabled: Flag = False
    quota: Quota | None = None


class Institution(Section):
    title: Title = "Your institution"
    issuer: ProviderUrl | None = None
    client_id: Line | None = None
    scopes: Annotated[list[Line], Listed] = ["profile", "email", "offline_access"]
    saml_metadata: ProviderUrl | None = None
    claims: Claims = Claims()
    entitled: Groups
    organizations: Annotated[dict[str, Annotated[dict[Role, Groups], MayBeEmpty]], MayBeEmpty] = {}
    confirm_every: ShortPeriod = HOUR
    unconfirmed_for: Period = 30 * DAY
    people: Annotated[dict[AccountName, Member], MayBeEmpty] = {}

    @property
    def url(self) -> str:
        return self.issuer or self.saml_metadata or ""
