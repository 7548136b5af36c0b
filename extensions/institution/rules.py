"""From what the provider says about a person to their name, their roles, and whether they may be here."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...plugins.module_utils.process import Refusal

Claims = Mapping[str, Any]

_ADDRESS = re.compile(r"(?=.{1,254}$)[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+")
_LONGEST_NAME, _LONGEST_FULL_NAME = 32, 100


@dataclass(frozen=True)
class Person:
    name: str
    identity: str
    """A digest of the provider and its subject. It alone says whose account this is."""
    provider: str = ""
    full_name: str = ""
    email: str | None = None
    groups: tuple[str, ...] = ()
    """As the provider calls them."""
    confirmed: float = 0
    refresh_token: str | None = None
    closed: str | None = None
    """The reason. Only a sign-in opens the account again."""
    principal: str | None = None
    """What the KDC was last told: open or locked."""


@dataclass(frozen=True)
class Rules:
    provider: str
    claims: dict[str, str | None]
    entitled: list[str]
    project: str
    grants: list[dict[str, Any]]
    """A later one for an organization gives more."""
    disabled: list[str]
    confirm_every: int
    unconfirmed_for: int
    usual_quota: int
    quotas: dict[str, int]
    reserved: list[str]
    reserved_prefixes: list[str]

    def values(self, claims: Claims, what: str) -> list[str]:
        """A claim's name may have dots in it, or lead into a nested one."""
        found: Any = claims.get(name := self.claims[what] or "")
        if found is None:
            found = claims
            for step in name.split("."):
                found = found.get(step) if isinstance(found, Mapping) else None
        return [value for value in (found if isinstance(found, list) else [found]) if isinstance(value, str) and value]

    def identity(self, subject: str | None, claims: Claims) -> str:
        if self.claims["subject"]:
            subject = next(iter(self.values(claims, "subject")), None)
        if not subject:
            raise Refusal("Your institution sent no lasting identifier. An admin can name one in claims.subject.")
        return hashlib.sha256(f"{self.provider}\n{subject}".encode(errors="replace")).hexdigest()

    def names_for(self, identity: str, claims: Claims) -> Iterator[str]:
        """Yield names that every service can hold, the most natural first."""
        typed = next(iter(self.values(claims, "username")), "").partition("@")[0]
        plain = unicodedata.normalize("NFKD", typed).encode("ascii", "ignore").decode().lower()
        name = re.sub("[^a-z0-9_]+", "-", plain).strip("-_")
        if not re.match("[a-z].", name) or f"{name}-".startswith(tuple(self.reserved_prefixes)):
            name = f"u-{name}".rstrip("-") if name else "user"
        name = name[:_LONGEST_NAME]
        if name not in self.reserved:
            yield name
        for length in (6, 16):
            yield f"{name[: _LONGEST_NAME - length - 1]}-{identity[:length]}"

    def confirmed(self, person: Person, claims: Claims, now: float) -> Person:
        shown = "".join(filter(str.isprintable, " ".join(" ".join(self.values(claims, "name")[:1]).split())))
        return replace(
            person,
            provider=self.provider,
            full_name=shown[:_LONGEST_FULL_NAME].strip() or person.name,
            email=next(filter(_ADDRESS.fullmatch, self.values(claims, "email")), None),
            groups=tuple(sorted({*self.values(claims, "groups")})),
            confirmed=now,
        )

    def obstacle(self, person: Person, now: float) -> str | None:
        """Keycloak shows it to the person. It would drop an apostrophe."""
        if person.name in self.disabled:
            return "An admin of the platform has closed your account."
        if not {*self.entitled} & {*person.groups}:
            return "Your institution does not list you for this platform."
        if now - person.confirmed > self.unconfirmed_for:
            return "Your institution has not confirmed you for too long."
        return None

    def roles(self, person: Person) -> dict[str, str]:
        given = (grant for grant in self.grants if {*grant["groups"]} & {*person.groups})
        return {self.project: "member", **{grant["organization"]: grant["role"] for grant in given}}

    def account(self, person: Person) -> dict[str, Any]:
        """As the file's people are described to each service, with the home's quota."""
        quota = self.quotas.get(person.name, self.usual_quota)
        return {
            "name": person.full_name,
            "email": person.email,
            "admin": False,
            "roles": self.roles(person),
            "quota": quota,
        }
