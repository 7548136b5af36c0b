"""Each entity names one audience, and only that audience and the admins learn of it."""

from __future__ import annotations

EVERYBODY = "everybody"
ADMINS = "admins"


def of_collection(key: str) -> str:
    return f"collection:{key}"


def of_organization(name: str) -> str:
    return f"organization:{name}"
