"""The note of a rotation that has not ended. It is kept among the secrets, so that both change in one write."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Self

NOTE = "rotation/unfinished"


@dataclass
class Unfinished:
    what: str
    step: int = 0
    """The secrets are as this step wants them, and the hosts may not be."""
    inputs: str = ""
    """A hash of all else that a run would put on the hosts."""
    former: dict[str, str] = field(default_factory=dict)
    """Values that have been replaced, but are still needed."""

    @classmethod
    def among(cls, values: Mapping[str, str]) -> Self | None:
        return cls(**json.loads(values[NOTE])) if NOTE in values else None

    def __str__(self) -> str:
        return json.dumps(asdict(self))
