"""What a plan cannot look into. It says so, and does not take what it cannot see for missing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .host import Host, Unseen
from .ledger import Ledger
from .paths import DATA_ROOT
from .process import FAILURES


@contextmanager
def first_contact(host: Host, subject: str) -> Iterator[None]:
    """In a plan, a service that does not answer, or lacks its client, ends only its own comparison."""
    try:
        yield
    except (*FAILURES, ImportError) as failure:
        if not host.check:
            raise
        raise Unseen(subject, "It is not running." if isinstance(failure, ConnectionError) else str(failure)) from None


def is_still_to_make(host: Host, service: str, unit: str) -> bool:
    """Say whether this is a plan for a service that has never run here, so that all in it will be new."""
    return host.check and unit not in Ledger(service).entries("unit")


def volume_is_away(host: Host) -> bool:
    """Say whether this is a plan that lacks a volume which `apply` would mount again."""
    return host.check and not os.path.ismount(DATA_ROOT) and bool(Ledger("volume").entries("unit"))
