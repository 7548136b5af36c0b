"""A change to CKAN, decided first and made later."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple


class Step(NamedTuple):
    changes: dict[str, str]
    """What is done, by resource."""
    act: Callable[[], object]
    differences: Mapping[str, list[str]] = {}
    """What differs now, by resource."""

    def listed(self) -> Iterator[dict[str, str]]:
        for resource, action in self.changes.items():
            differs = "; ".join(self.differences.get(resource, []))
            yield {"resource": resource, "action": action, **({"differs": differs} if differs else {})}


def differing(found: object, wanted: Mapping[str, object]) -> list[str]:
    return [field for field, value in wanted.items() if getattr(found, field) != value]
