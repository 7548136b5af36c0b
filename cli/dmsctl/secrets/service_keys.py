"""The generations of the Kerberos services' keys, which the secret kerberos/service-seed holds.

Until the first rotation it is a bare seed, and from then on JSON.
"""

import json
import secrets
from dataclasses import asdict, dataclass, replace
from typing import Self

SEED = "kerberos/service-seed"


@dataclass(frozen=True)
class Generation:
    version: int
    seed: str
    until: float | None = None
    """When the last ticket that was issued under it expires."""


@dataclass(frozen=True)
class ServiceKeys:
    first_seed: str
    """People's first passwords and the fingerprints of passwords come from it, so it never changes."""
    version: int
    """Of the generation that the KDC has."""
    generations: tuple[Generation, ...]
    """Those that keytabs have."""

    @classmethod
    def of(cls, secret: str) -> Self:
        if not has_generations(secret):
            return cls(secret, 1, (Generation(1, secret),))
        found = json.loads(secret)
        return cls(found["first_seed"], found["version"], tuple(Generation(**each) for each in found["generations"]))

    def __str__(self) -> str:
        return json.dumps(asdict(self))

    @property
    def current(self) -> Generation:
        return next(each for each in self.generations if each.version == self.version)

    def with_next(self) -> Self:
        used = (each for each in self.generations if each.version <= self.version)
        return replace(self, generations=(*used, Generation(self.version + 1, secrets.token_hex(20))))

    def switched(self) -> Self:
        return replace(self, version=self.generations[-1].version)

    def retiring(self, until: float) -> Self:
        dated = (
            replace(each, until=each.until or until) if each.version < self.version else each
            for each in self.generations
        )
        return replace(self, generations=tuple(dated))

    def without_expired(self, now: float) -> Self:
        return replace(self, generations=tuple(each for each in self.generations if (each.until or now) >= now))


def has_generations(secret: str) -> bool:
    return secret.startswith('{"first_seed": ')
