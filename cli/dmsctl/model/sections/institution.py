"""The `institution` section: whose accounts count, and what their claims give them."""

from typing import Annotated

from dmsctl.model.names import AccountName, Title
from dmsctl.model.sections.people import Role
from dmsctl.model.sections.section import ITS_DEFAULTS, Section
from dmsctl.model.values import DAY, HOUR, Flag, Line, Lines, MayBeEmpty, Period, Quota, ShortPeriod, matching

ProviderUrl = Annotated[
    str,
    matching(
        r"https://[A-Za-z0-9.-]+(:[1-9][0-9]{0,3}|:[1-5][0-9]{4})?(/[!-~]*)?",
        "an https:// URL",
        "Take it from the provider.",
    ),
]


class Claims(Section):
    subject: Line | None = None
    """The claim that tells people apart. Default: the protocol's usual one"""
    username: Line | None = None
    """The claim with a person's login. Default: the protocol's usual one"""
    name: Line | None = None
    """The claim with their full name. Default: the protocol's usual one"""
    email: Line | None = None
    """The claim with their e-mail address. Default: the protocol's usual one"""
    groups: Line | None = None
    """The claim with their groups. Default: the protocol's usual one"""


class Member(Section):
    disabled: Flag = False
    """Ends their access, and keeps their data."""
    quota: Quota | None = None
    """The size of their HDFS home. Default: `hdfs.home_quota`"""


class Institution(Section):
    title: Title = "Your institution"
    """What its button on the sign-in page says."""
    issuer: ProviderUrl | None = None
    """The provider's issuer. Default: required for OpenID Connect"""
    client_id: Line | None = None
    """Our client at the provider. Default: required for OpenID Connect"""
    scopes: Lines = ["profile", "email", "offline_access"]
    """What to ask for, besides openid."""
    saml_metadata: ProviderUrl | None = None
    """The address of the provider's metadata. Each `apply` takes its keys from there. Default: required for SAML"""
    claims: Claims = ITS_DEFAULTS
    """Where the provider puts each fact."""
    entitled: Lines
    """The groups whose members are let in."""
    organizations: Annotated[dict[str, Annotated[dict[Role, Lines], MayBeEmpty]], MayBeEmpty] = {}
    """For each organization, the groups that make a `member`, an `editor` or an `admin` there."""
    confirm_every: ShortPeriod = HOUR
    """How often an OpenID Connect provider is asked about each person."""
    unconfirmed_for: Period = 30 * DAY
    """How long an account stays open with no word from the provider."""
    people: Annotated[dict[AccountName, Member], MayBeEmpty] = {}
    """What holds for one person, by their name on the platform."""

    @property
    def url(self) -> str:
        return self.issuer or self.saml_metadata or ""
