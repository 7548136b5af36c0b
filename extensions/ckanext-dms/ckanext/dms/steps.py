"""A change to CKAN, decided first and made later."""

from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    changes: dict[str, str]
    """What is done, by resource."""
    act: Callable[[], object]
